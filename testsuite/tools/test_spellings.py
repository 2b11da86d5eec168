"""However a directive or a declaration is spelt, it takes effect or is reported at its line."""

from scratch import ScratchCase, needs

# Exits 0 only if the line in the middle takes effect.
UPDATE = """int main(void) {
  int a[1] = {0};
#pragma acc data copyin(a)
  {
#pragma acc serial
    a[0] = 7;
%s
  }
  return a[0] != 7;
}
"""

NO_HEADER = """int main(void) {
  double *scratch = acc_malloc(8 * sizeof(double)), sum = 0;
#pragma acc parallel loop deviceptr(scratch) reduction(+:sum)
  for (int i = 0; i < 8; i++) sum += scratch[i] = i;
  return sum != 28 || !is_mapped_back();
}
"""

NO_HEADER_OR_DIRECTIVE = """int is_mapped_back(void) {
  int a[4];
  return acc_hostptr(acc_copyin(a, 16)) == (void *)a;
}
"""

DIGRAPHS = """%:include <string.h>
int main(void) <%
  int a<:4:>, n = 4;
%:pragma acc data copyout(a<:0:n:>)
  <%
%:pragma acc parallel loop
    for (int i = 0; i < n; i++) <% int t<:n:>; t<:i:> = i; a<:i:> = t<:i:> + sizeof(char<:n:>); %>
  %>
  return a<:3:> != 7 || strcmp("<:", "<" ":");
%>
"""

CALL = """%s
int main(void) {
  double x = 0;
#pragma acc serial copy(x)
  x = %s;
  return x != 2;
}
"""


class SpellingTest(ScratchCase):
    backend = "emu"

    def assert_refused(self, name, text, message):
        self.write(name, text)
        self.assertRegex(self.call(f"acc2gpu -fsyntax-only {name}", 1).stderr, message)

    def test_invisible_characters_never_hide_a_directive(self):
        for blank in "\u00a0\u2003\u3000\u200b\ufeff\u00ad\x1b":
            for line in ("acc%supdate", "acc%s update", " %sacc update", "a%scc update"):
                text = UPDATE % f"#pragma {line % blank} self(a)"
                self.assert_refused("a.c", text, r"a\.c:7:\d+: error: ")
        alone = "int f(int);\n#pragma\u00a0acc routine(f) seq\n"
        self.assert_refused("a.c", alone, r"a\.c:2:\d+: error: a no-break space")
        self.assert_refused("a.cpp", alone, "only C is translated")

    def test_a_macro_never_hides_a_directive(self):
        source = "#pragma accuracy high\n#define wait pause\nvoid f(void) {\n#pragma acc wait\n}\n"
        self.write("a.c", source)
        errors = self.call("acc2gpu -fsyntax-only a.c", 1).stderr
        self.assertRegex(errors, r"a\.c:4:\d+: error: .*'pause'")
        self.assertEqual(errors.count("error"), 1)

    def test_a_directive_in_capitals_gets_a_warning(self):
        self.write("a.c", "int f(int);\n#pragma ACC routine(f) seq\n")
        self.assertIn("in lower case", self.call("acc2gpu -fsyntax-only a.c").stderr)

    def test_a_preprocessed_source_may_spell_directives_freely(self):
        hidden = "\n/*\n#pragma acc nonsense\n*/"
        text = UPDATE % ("/* */\f%: /**/ pragma\tacc update self(a) // done" + hidden)
        self.write("a.i", "\ufeff" + text.replace("#pragma", "#  pragma"))
        self.call("acc2gpu a.i")
        self.call("./a.out")
        for line in ('_Pragma("acc update self(a)")', "#pragma \\\n acc update self(a)"):
            self.assert_refused("a.i", UPDATE % line, r"a\.i:7:\d+: error: ")

    def test_digraphs(self):
        self.write("a.c", DIGRAPHS)
        self.call("acc2gpu a.c")
        self.call("./a.out")
        self.call("acc2gpu --backend=multicore --translate a.c")
        self.call("acc2gpu --backend=multicore -fopenmp a.host.c")
        self.call("./a.out")

    def test_routines_are_declared_for_a_source_that_forgets_the_header(self):
        self.write("b.c", NO_HEADER_OR_DIRECTIVE)
        self.write("a.c", "int is_mapped_back(void);\n" + NO_HEADER)
        self.call("acc2gpu a.c b.c")
        self.call("./a.out")
        self.call("acc2gpu --translate a.c b.c")
        for name in ("a.host.c", "b.host.c"):
            self.assertIn("#include <openacc.h>", self.read(name))
        self.assert_refused("b.i", NO_HEADER_OR_DIRECTIVE, "calls acc_hostptr without declaring")

    def test_a_function_is_known_by_its_symbol(self):
        self.write("a.c", CALL % ('double fabs(double), root(double) __asm__("sqrt");', "root(4)"))
        self.call("acc2gpu a.c -lm")
        self.call("./a.out")
        for declaration in (
            'double cbrt(double) __asm__("mine");',
            'double mine(double x) { return 2; } double cbrt(double) __attribute__((alias("mine")));',
            "__attribute__((weak)) double cbrt(double x) { return x; }",
        ):
            self.assert_refused(
                "a.c", CALL % (declaration, "cbrt(1)"), r"a\.c:5:\d+: error: 'cbrt'"
            )

    def test_a_record_in_another_byte_order_is_refused(self):
        order = '_Pragma("scalar_storage_order %s") '
        big = order % "big-endian" + "struct big { int n; } b[1], *p; " + order % "default"
        native = big + "struct native { int n; } v = {2};"
        attribute = (
            'struct __attribute__((__scalar_storage_order__("big-endian"))) { int n; } b[1];'
        )
        for declarations, use in ((big, "b[0].n"), (big, "p->n"), (attribute, "b->n")):
            self.assert_refused("a.c", CALL % (declarations, use), r"a\.c:5:\d+: error: ")
        self.write("a.c", CALL % (native, "v.n"))
        self.call("acc2gpu a.c")
        self.call("./a.out")

    def test_wrapping_is_asked_for_by_flag_or_attribute(self):
        source = CALL % ("int most = 0x7fffffff; %s", "2 * (most + 1 < most)")
        attribute = '__attribute__((optimize("O2", "-fwrapv")))'
        for flag, before_main in (("-fwrapv", ""), ("-fno-strict-overflow", ""), ("", attribute)):
            self.write("a.c", source % before_main)
            self.call(f"acc2gpu {flag} a.c")
            self.call("./a.out")

    def test_text_that_another_character_set_changes_is_refused(self):
        self.write("a.c", CALL % ("", 'sizeof "e"[0] + ("e"[0] == 101)'))
        self.call("acc2gpu -fsyntax-only -fexec-charset=ISO-8859-1 a.c")
        self.write("a.c", CALL % ("", '"\u00e9"[0]'))
        done = self.call("acc2gpu -fsyntax-only -fexec-charset=ISO-8859-1 a.c", 1)
        self.assertRegex(done.stderr, r"a\.c:5:\d+: error: text that -fexec-charset changes")

    def test_a_static_variable_of_device_code_must_not_change(self):
        helpers = "void set(int *p) { *p = 2; } "
        routine = helpers + "int *f(int *p) { static int n[1] = {2}; %s; return p; }"
        for body in ("n[0]++", "set(n)", "p = n", "int *q = n; *q = 0"):
            self.assert_refused(
                "a.c", CALL % (routine % body, "*f(0) = 1"), r"a\.c:1:\d+: error: .* 'n'"
            )
        self.write("a.c", CALL % (routine % "*p = n[0]", "*f(&(int){0})"))
        self.call("acc2gpu a.c")
        self.call("./a.out")

    def test_library_calls_that_would_give_another_value_are_refused(self):
        headers = "double nan(const char *); long double erfl(long double); int printf(const char *, ...);"
        for call in ('printf("ab")', '(printf("%1$d", 1), 2)', 'nan("1")', "erfl(x)"):
            self.assert_refused("a.c", CALL % (headers, call), r"a\.c:5:\d+: error: ")
        self.write("a.c", CALL % (headers, '(x || printf("%%n"), nan("") != x) + 1'))
        self.call("acc2gpu a.c -lm")
        self.assertEqual(self.output("./a.out"), "%n")

    @needs("clang-16")
    def test_overloads_of_one_name_stay_apart(self):
        roots = "(sqrt(x + 2) == 1.4142135623730951) + (sqrt((float)x + 2) == 1.41421356f)"
        self.write("a.c", CALL % ("#include <tgmath.h>", roots))
        self.call("acc2gpu --host-cc=clang-16 a.c -lm")
        self.call("./a.out")

    def test_an_alignment_that_would_be_seen_lost_is_refused(self):
        routine = "long f(int n) { %s; b[0] = 2; return %s; }"
        for local in (
            "_Alignas(double) char b[3]",
            "_Alignas(512) char b[3]",
            "_Alignas(64) char b[n]",
        ):
            self.assert_refused(
                "a.c", CALL % (routine % (local, "(long)b"), "f(3)"), r"a\.c:1:\d+: error: .* 'b'"
            )
            self.write("a.c", CALL % (routine % (local, "*b"), "f(3)"))
            self.call("acc2gpu -fsyntax-only a.c")
