"""Which rows of a T ** are copied without a clause: never any that may be shorter than others."""

from scratch import ScratchCase

REGION = """void f(double **a, int *length, int n, int m) {
#pragma acc parallel loop copyin(length[0:n])
  for (int i = 0; i < n; i++) { %s }
}
"""

RAGGED = (
    "a[i][i] = 0;",
    "for (int j = 0; j <= i; j++) a[i][j] = 0;",
    "for (int j = 0; j < length[i]; j++) a[i][j] = 0;",
    "for (int j = 0; j < m; j++) if (j < length[i]) a[i][j] = 0;",
    "for (int j = 0; j < m; j++) if (j < i) a[i][j] = 0;",
    "for (int j = 0; j < m; j++) if (a[i][j] < 0) break;",
    "for (int k = 0; k < i; k++) for (int j = 0; j < k; j++) a[i][j] = 0;",
    "if (length[i]) a[i][0] = 0;",
    "a[i][0] = 0; for (double *p = a[i]; *p; p++) *p = 0;",
)


class Rows(ScratchCase):
    backend = "emu"

    def explain(self, body):
        self.write("a.c", REGION % body)
        return self.call(["acc2gpu", "--translate", "a.c", "-o", "out", "--explain"]).stderr

    def test_rectangles_are_copied(self):
        written = self.explain("for (int j = 2; j < 9; j++) if (a[i][j] < 0) a[i][j] = 0;")
        self.assertRegex(written, r"'a' has no data clause: .*\]\[2:.*7.*\] is copied in and out\n")
        read = self.explain("length[i] = a[i][3];")
        self.assertRegex(read, r"'a' has no data clause: .*\]\[3:.*\] is copied in\n")

    def test_rows_that_may_be_ragged_are_not(self):
        for body in RAGGED:
            with self.subTest(body):
                self.assertIn("is copied in, and its rows must be present", self.explain(body))
