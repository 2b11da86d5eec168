/* Conversions, names, jumps and initializers mean on the device what they mean in C. Each function
 * runs on the host too, where the C compiler confirms the expected values. */
#include <assert.h>
#include <stdio.h>

/* One printf for each function, since hipcc takes half a second over each. */
#define EXPECT(condition) (bad = (condition) ? bad : __LINE__)
#define OUTCOME (bad && printf("line %d failed\n", bad) * 0 + 1)

static int conversions(int one) {
  int bad = 0, minus = -one, large = 2000000000 * one;
  unsigned four = 4 * one;
  unsigned char byte = 200 * one;
  signed char tiny = -100 * one;
  float third = 1.0f / (3 * one);
  EXPECT(minus > four && minus < (long)four);
  EXPECT((long)large + large == 4000000000L && large * 2L == 4000000000L);
  EXPECT(byte + byte == 400 && ~byte == -201 && byte << 4 == 3200 && (one ? byte : tiny) == 200);
  EXPECT((one ? minus : four) == 4294967295u && (one ? minus : 0.5f) == -1);
  EXPECT(third != 1.0 / 3 && (float)(1.0 / 3) == third && one / 2 * 2.0 == 0);
  EXPECT((unsigned char)(byte + 100) == 44 && (_Bool)0.25 && (int)-2.75 == -2);
  EXPECT(-(-one) == 1 && - -minus == -1 && one - -one == 2 && (one < 2) + (one < 3) == 2);
  EXPECT((one & 3 == 3) == 1 && (one << 1 + one) == 4 && 8 - (4 - one) == 5 && 8 / (4 / 2) == 4);
  EXPECT((-2147483647 - one) / 2 == -1073741824 && 0xffffffff > one && 'a' + one == 'b');
  EXPECT('\377' == (char)255 && sizeof 'a' == sizeof(int) && (__int128)large << 64 > 0);
  byte += 100;
  tiny *= 1.5 - 0.25 * one;
  minus /= four;
  EXPECT(byte == 44 && tiny == -125 && minus == 1073741823);
  _Bool flags[2] = {0, 7};
  int at = 0;
  flags[0]--;
  EXPECT(flags[at++]++ == 1 && at == 1 && --flags[at] == 0 && flags[0] == 1);
  EXPECT(({
           int twice = 2 * one;
           twice + byte;
         }) == 46);
  double _Complex z = one;
  struct {
    int x;
  } holder = {one};
  EXPECT((double)z++ == 1 && __real__({ z + z; }) == 4 && ({ holder; }).x == 1);
  return OUTCOME;
}

static const void *skip(const void *bytes, int count) { return bytes + count; }

static int pointers(int one) {
  int bad = 0, values[4] = {1, 2, 3, 4}, (*whole)[4] = &values, *none = 0;
  void *raw = values;
  char *text = one ? "abc" : "de";
  const int *third = skip(values, 2 * sizeof(int));
  raw += sizeof(int);
  EXPECT(*(int *)raw++ == 2 && raw - (void *)values == 5 && *third == 3 && (*whole)[3] == 4);
  EXPECT(!none && none == NULL && 0 == none && (one ? values : NULL) == values && raw != values);
  EXPECT((int *)(unsigned long)third == third && (char)third == (char)(long)third);
  EXPECT(text[2] == 'c' && "xyz"[one] == 'y' && one[values] == 2 && L"wide"[one] == 'i');
  return OUTCOME;
}

struct point {
  int x;
  const int y;
};
struct acc {
  struct point point;
  int class, class_, errno, EIO;
};
enum { threadIdx = 5 };

static double norm(double y1, double j0) { return y1 * y1 + j0 * j0; }
static int max(int new, int delete) { return new > delete ? new : delete; }
static const struct point origin = {3, 4};
static const double gamma[] = {0.5, 1.5};
static const char *const words[] = {"zero", "one"};

static int names(int min) {
  int bad = 0, blockIdx = min, dim3 = 2, float4 = 3, half = 4, M_PI = 5, INT_MAX = 6, I = 7;
  int __shared__ = 8, größe = 9, cudaStreamDefault = 10, noexcept = 11, warpSize = threadIdx;
  struct point point = origin, other = point;
  struct acc acc = {point, 1, 2, 3, 4};
  goto try;
  bad++;
  try : EXPECT(blockIdx + dim3 + float4 + half + M_PI + INT_MAX + I == 28)
    ;
  EXPECT(__shared__ + größe + cudaStreamDefault + noexcept + warpSize == 43);
  EXPECT(norm(other.x, acc.point.y) == 25 && max(acc.class, acc.class_) == 2);
  EXPECT(acc.errno + acc.EIO == 7 && gamma[min] == 1.5 && words[min][2] == 'e');
  for (int i = 0; i < 1; i++) {
    int i = 5;
    EXPECT(i == 5);
  }
  return OUTCOME;
}

static int falls_off(int *count) {
  if (++*count > 5) return 1;
}

static int jumps(int one) {
  enum { TWO = 2 };
  int bad = 0, sum = 0, count = 0;
  for (int i = 0, step = one; i < 6; i += step) switch ((unsigned)i - 1) {
      int unused = 9;
    case -1: sum += 1;
    case 0:;
      int list[2] = {10, 20};
      char text[4] = "ab";
      struct point point = {100, 200};
      sum += list[one] + point.y + text[2];
      break;
    case TWO ... 3: continue;
    default: sum += 1000;
    }
  EXPECT(sum == 2441);
  if (one) goto inside;
  double skipped = 1.5;
  for (int i = 0; count < 2; count++) {
  inside:
    sum++;
  }
  do falls_off(&count);
  while (count < 4);
  assert(count == 4);
  EXPECT(sum == 2443);
  return OUTCOME;
}

static int initializers(int one) {
  static const short table[] = {[2] = 7, 8};
  union {
    int whole;
    float real;
  } either = {.real = one}, first = {one};
  struct {
    char exact[3], roomy[5];
    unsigned char high[2];
    struct {
      float narrow;
      union {
        long wide;
        char byte;
      };
    };
  } mixed = {"abc", "de", "\377", .narrow = 0.1 * one, .byte = 300 * one};
  unsigned wrapped[] = {-1, -one, 2.5 * one};
  int bad = 0, scalar = {one}, grid[2][2] = {1, 2, 3};
  EXPECT(table[one] == 0 && table[2 + one] == 8 && either.whole == 0x3f800000 && first.whole == 1);
  EXPECT(mixed.exact[2] == 'c' && mixed.roomy[4] == 0 && mixed.high[0] == 255);
  EXPECT(mixed.narrow == 0.1f && mixed.byte == 44 && scalar == 1 && grid[1][0] + grid[1][1] == 3);
  EXPECT(wrapped[0] == wrapped[1] && wrapped[1] == 4294967295u && wrapped[2] == 2);
  for (int i = 0; i < 2; i++) {
    int *fresh = (int[3]){[1] = one}, *single = &(int){i};
    EXPECT(fresh[2]++ == 0 && fresh[1] == 1 && *single == i && (char[]){"hi"}[one] == 'i');
  }
  EXPECT(((struct point){.y = one}).y == 1 && ((char[][3]){"ab", "c"})[one][0] == 'c');
  return OUTCOME;
}

static int check_all(int one) {
  return conversions(one) + pointers(one) + names(one) + jumps(one) + initializers(one);
}

int main(int argc, char **argv) {
  int bad = check_all(argc);
#pragma acc parallel loop reduction(+ : bad)
  for (int i = 0; i < 2; i++) bad += check_all(argc);
  return bad != 0;
}
