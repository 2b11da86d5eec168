"""Generated programs, large in one direction each: they run right, their translation grows with
them and no faster, and an analysis past its budget says so."""

from scratch import ScratchCase


def each(pattern, count, joint=""):
    return joint.join(pattern.format(k=k, next=k + 1) for k in range(count))


def pointers(count):
    """A loop that writes p0, p1, ... from q0, q1, ..."""
    return f"""void add(int n, {each("int *p{k}, int *q{k}", count, ", ")}) {{
#pragma acc kernels
  for (int i = 0; i < n; i++) {{ {each("p{k}[i] = q{k}[i] + 1;", count)} }}
}}
"""


def temporaries(count):
    return f"""void add(int n, int *restrict a) {{
  int t0{each(", t{next}", count)};
#pragma acc kernels
  for (int i = 0; i < n; i++) {{
    t0 = i; {each("t{next} = t{k} + 1; a[i] += t{next};", count)}
  }}
}}
"""


def nests(count):
    """Each sum starts from the one before."""
    step = "s{next} = s{k}; for (int i = 0; i < n; i++) s{next} += a[i];\n"
    return f"""void add(int n, int *restrict a) {{
  int s0 = 0{each(", s{next}", count)};
#pragma acc kernels
  {{ {each(step, count)} a[0] = s{count}; }}
}}
"""


def regions(count):
    step = "#pragma acc parallel loop present(a[0:n])\nfor (int i = 0; i < n; i++) a[i] += {k};\n"
    return f"void add(int n, int *restrict a) {{\n{each(step, count)}}}\n"


def depth(count):
    return f"""void add(int n, int *restrict a) {{
#pragma acc kernels copy(a[0:99])
  {each("for (int i{k} = 0; i{k} < n; i{k}++) ", count)} a[{each("i{k}", count, " + ")}] += 1;
}}
"""


def on_ones(count, shown):
    return f"""#include <stdio.h>
int main(void) {{
  int a[99];
  for (int i = 0; i < 99; i++) a[i] = 1;
  add({count}, a);
  printf("%d\\n", a[{shown}]);
}}
"""


class LargeInputs(ScratchCase):
    backend = "emu"

    def run_program(self, text):
        self.write("a.c", text)
        remarks = self.call("acc2gpu --explain a.c").stderr
        return self.output("./a.out"), remarks

    def translated_bytes(self, text):
        self.write("a.c", text)
        self.call("acc2gpu --backend=cuda --translate a.c -o out")
        return sum(path.stat().st_size for path in (self.folder / "out").iterdir())

    def test_generated_code_grows_with_the_source(self):
        for generate in (pointers, temporaries, nests, regions):
            with self.subTest(generate.__name__):
                small, large = (self.translated_bytes(generate(count)) for count in (20, 200))
                self.assertLess(large, 12 * small)

    def test_one_test_finds_an_overlap_among_many_pointers(self):
        main = f"""#include <stdio.h>
int main(void) {{
  int *line = calloc(301, sizeof *line), *rows[38];
  for (int k = 0; k < 38; k++) rows[k] = calloc(300, sizeof *line);
  for (int shift = 0; shift < 2; shift++) {{
    int *read = shift ? line : rows[1];
#pragma acc data copy(line[0:301])
    add(300, {each("rows[2 * {k}], rows[2 * {k} + 1]", 19, ", ")}, line + 1, read);
    printf("%d ", line[300]);
  }}
}}
"""
        output, remarks = self.run_program("#include <stdlib.h>\n" + pointers(20) + main)
        self.assertEqual(output, "1 300")
        self.assertIn("more pairs", remarks)

    def test_a_long_chain_of_temporaries(self):
        output, _ = self.run_program(temporaries(300) + on_ones(99, 98))
        self.assertEqual(output, str(1 + sum(range(99, 399))))

    def test_scalars_between_many_nests(self):
        output, _ = self.run_program(nests(20) + on_ones(99, 0))
        self.assertEqual(output, str(20 * 99))

    def test_a_deep_nest_is_past_the_budget(self):
        output, remarks = self.run_program(depth(40) + on_ones(1, 0))
        self.assertEqual(output, "2")
        self.assertIn("ran out of its operation budget", remarks)

    def test_too_many_pointers_are_past_the_budget(self):
        self.write("a.c", pointers(400))
        remarks = self.call("acc2gpu --explain --translate a.c -o out").stderr
        self.assertIn("ran out of its operation budget", remarks)
        self.write("a.c", pointers(40))
        remarks = self.call("acc2gpu --backend=multicore --explain --translate a.c -o out").stderr
        self.assertIn("too many pointers to test for overlap", remarks)
