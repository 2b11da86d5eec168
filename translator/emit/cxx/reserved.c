/* Which of C's identifiers device code cannot use. The toolkits' global functions and types are no
 * matter, since the user's names live in a namespace, and upper-case macros are undefined instead.
 * That leaves keywords, the other macros, and what generated code itself says unqualified. */
#include "emit/cxx/internal.h"

#include "support/strings.h"

#include <ctype.h>
#include <string.h>

static const char reserved_words[] =
    /* Keywords */
    " alignas alignof and and_eq asm bitand bitor bool catch char16_t char32_t char8_t class"
    " co_await co_return co_yield compl concept const_cast consteval constexpr constinit decltype"
    " delete dynamic_cast explicit export false friend inline mutable namespace new noexcept not"
    " not_eq nullptr operator or or_eq private protected public reinterpret_cast requires"
    " static_assert static_cast template this thread_local throw true try typeid typename typeof"
    " using virtual wchar_t xor xor_eq"
    /* Macros */
    " alloca assert assert_perror be16toh be32toh be64toh errno htobe16 htobe32 htobe64 htole16"
    " htole32 htole64 isascii issubnormal le16toh le32toh le64toh linux math_errhandling offsetof"
    " sched_priority stderr stdin stdout strdupa strndupa toascii unix va_arg va_copy va_end"
    " va_start INFINITY NAN NULL"
    /* Said by generated code */
    " blockDim blockIdx dim3 double2 float2 float4 gridDim int2 int4 max min size_t threadIdx uint3"
    " uint4 warpSize ";

static bool is_toolkit_name(const char *name, const char *toolkit) {
  return starts_with(name, toolkit) && isupper((unsigned char)name[strlen(toolkit)]);
}

bool is_reserved_name(const char *name) {
  size_t length = strlen(name);
  for (const char *at = reserved_words; (at = strstr(at + 1, name));)
    if (at[-1] == ' ' && at[length] == ' ') return true;
  return is_toolkit_name(name, "cuda") || is_toolkit_name(name, "hip");
}

/* EOF, M_PIf and L_tmpnam, but not N or Nx. */
bool may_be_macro(const char *name) {
  size_t capitals = strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789");
  return capitals && strlen(name) > 2 && (!name[capitals] || name[capitals] == '_');
}

const char *legal_name(Arena *arena, const char *name) {
  Writer legal = {.arena = arena};
  size_t underscores = strspn(name, "_");
  if (underscores > 1 || (underscores && isupper((unsigned char)name[1]))) name += underscores;
  if (!*name || isdigit((unsigned char)*name) || starts_with(name, "acc2gpu_"))
    write_text(&legal, "user_");
  for (; *name; name++) {
    unsigned char byte = (unsigned char)*name;
    /* A hoisted variable is named after its load: g->size[0] gives g_size_0, a[:] a_rows. */
    if (byte == ':') write_text(&legal, "rows");
    if (strchr(">.[+*/%&^?", byte)) byte = '_';
    if (strchr("-:] ()!", byte)) continue;
    bool is_plain = byte < 0x80 && (isalnum(byte) || byte == '_');
    write_text(&legal, is_plain ? "%c" : "x%02x", byte);
  }
  if (is_reserved_name(writer_text(&legal))) write_text(&legal, "_");
  return writer_text(&legal);
}
