/* The flags of nvc and pgcc. A row that does nothing is a request that we always meet, or a hint
 * that cannot change a result. Any other flag of theirs that we do not follow gets a warning. */
#include "driver/flags.h"
#include "ir/options.h"

#include <ctype.h>
#include <string.h>

static void warn_ignored(FlagParser *parser, const char *what) {
  add_string_once(parser->arena, &parser->line->warnings,
                  arena_format(parser->arena, "ignoring '%s', which acc2gpu does not have", what));
}

void ignore_with_warning(FlagParser *parser, const char *value) {
  (void)value;
  warn_ignored(parser, parser->word);
}

/* cc80 */
static void read_capability(FlagParser *parser, const char *digits) {
  if (*digits < '1' || *digits > '9' || digits[strspn(digits, "0123456789af")])
    warn_ignored(parser, arena_format(parser->arena, "cc%s", digits));
  else
    add_string_once(parser->arena, &parser->line->nvc_architectures,
                    arena_format(parser->arena, "sm_%s", digits));
}

static void read_register_limit(FlagParser *parser, const char *digits) {
  if (!*digits || digits[strspn(digits, "0123456789")])
    refuse_flag(parser, "'maxregcount:' needs a number");
}

static const Flag gpu_options[] = {
    {"ccall", FORM_PREFIX, .sets = FIELD(wants_all_architectures)},
    {.name = "ccnative"},
    {"cc", FORM_PREFIX, .read = read_capability},
    {"sm_", FORM_PREFIX, .read = read_capability},
    {"managed", .sets = FIELD(has_managed_heap)},
    {"nomanaged", .clears = FIELD(has_managed_heap)},
    {"separate", .clears = FIELD(has_managed_heap)},
    {"fastmath", .sets = FIELD(has_fast_math)},
    {"nofastmath", .clears = FIELD(has_fast_math)},
    {"fma", .clears = FIELD(forbids_fma)},
    {"nofma", .sets = FIELD(forbids_fma)},
    {"flushz", .sets = FIELD(flushes_denormals)},
    {"noflushz", .clears = FIELD(flushes_denormals)},
    {"lineinfo", .sets = FIELD(has_line_info)},
    {"nolineinfo", .clears = FIELD(has_line_info)},
    {"debug", .sets = FIELD(has_line_info)},
    {"ptxinfo", .sets = FIELD(shows_kernel_resources)},
    {"maxregcount:", FORM_PREFIX, .stores = FIELD(register_limit), .read = read_register_limit},
    {"cuda", .form = FORM_PREFIX}, /* The toolkit is the one whose nvcc is on the path. */
    {.name = "mem"},
    {.name = "pinned"},
    {.name = "pinnedalloc"},
    {.name = "rdc"},
    {.name = "nordc"},
    {.name = "llvm"},
    {.name = "nollvm"},
    {.name = "nodebug"},
    {0}};

static void read_gpu_option(FlagParser *parser, const char *option) {
  const Flag *flag = find_flag(gpu_options, option);
  if (flag)
    apply_flag(parser, flag, joined_value(flag, option));
  else if (strcmp(option, "unified") == 0)
    refuse_flag(parser, "'%s' is not supported: use -gpu=mem:managed", parser->word);
  else
    warn_ignored(parser, option);
}

/* Both ',' and ':' part the options, as in tesla:cc70,managed and mem:managed. */
static StringList split_options(Arena *arena, const char *list) {
  StringList pieces = split_at(arena, list, ",:"), options = {0};
  for (int i = 0; i < pieces.count; i++) {
    const char *option = pieces.items[i];
    if (i + 1 < pieces.count && isdigit((unsigned char)*pieces.items[i + 1]))
      option = arena_format(arena, "%s:%s", option, pieces.items[++i]);
    LIST_ADD(arena, options, option);
  }
  return options;
}

static void read_gpu_options(FlagParser *parser, const char *list) {
  StringList options = split_options(parser->arena, list);
  FOR_EACH(option, options) read_gpu_option(parser, option);
}

/* -acc= and -ta=. A GPU program runs on the host too, so a GPU wins over the other targets. */
static void read_targets(FlagParser *parser, const char *list) {
  StringList options = split_options(parser->arena, list);
  bool has_gpu = false;
  FOR_EACH(option, options) {
    if (is_one_of(option, "gpu tesla nvidia radeon"))
      has_gpu = true;
    else if (!is_one_of(option, "multicore host autopar noautopar legacy strict verystrict"))
      read_gpu_option(parser, option);
  }
  bool has_multicore = has_string(options, "multicore"), has_host = has_string(options, "host");
  if (!has_gpu && !has_multicore && !has_host) return;
  parser->line->wants_multicore = !has_gpu;
  parser->line->wants_serial_host = !has_gpu && !has_multicore;
}

static void read_information(FlagParser *parser, const char *list) {
  StringList kinds = split_at(parser->arena, list, ",");
  parser->line->explains |= !kinds.count;
  FOR_EACH(kind, kinds) parser->line->explains |= is_one_of(kind, "accel acc all");
}

static void read_safe_pointers(FlagParser *parser, const char *list) {
  StringList options = split_at(parser->arena, *list ? list : "all", ",");
  FOR_EACH(option, options) {
    bool is_denied = starts_with(option, "no");
    const char *name = is_denied ? option + strlen("no") : option;
    unsigned kinds = is_one_of(name, "all")          ? SAFE_ALL
                     : is_one_of(name, "arg dummy")  ? SAFE_ARGUMENTS
                     : is_one_of(name, "auto local") ? SAFE_LOCALS
                     : is_one_of(name, "static")     ? SAFE_STATICS
                     : is_one_of(name, "global")     ? SAFE_GLOBALS
                                                     : 0;
    if (!kinds) warn_ignored(parser, arena_format(parser->arena, "-Msafeptr=%s", option));
    unsigned *safe = &parser->line->safe_pointers;
    *safe = is_denied ? *safe & ~kinds : *safe | kinds;
  }
}

static void read_cuda_libraries(FlagParser *parser, const char *list) {
  const char *usual = "cublas,cufft,curand,cusolver,cusparse";
  StringList names = split_at(parser->arena, *list ? list : usual, ",");
  FOR_EACH(name, names) add_string_once(parser->arena, &parser->line->cuda_libraries, name);
}

static void read_processor(FlagParser *parser, const char *name) {
  const char *known = "native haswell skylake sandybridge";
  if (is_one_of(name, known))
    pass_word(parser, FLAG_COMMON, arena_format(parser->arena, "-march=%s", name));
  else if (strcmp(name, "px") != 0)
    warn_ignored(parser, arena_format(parser->arena, "-tp=%s", name));
}

static void read_run_path(FlagParser *parser, const char *folder) {
  pass_word(parser, FLAG_LINKER, "-Xlinker");
  pass_word(parser, FLAG_LINKER, arena_format(parser->arena, "-rpath=%s", folder));
}

const Flag nvc_flags[] = {
    {"-acc", FORM_OPTIONAL, .clears = FIELD(disables_openacc), .read = read_targets},
    {"-ta", FORM_OPTIONAL, .read = read_targets},
    {"-noacc", .sets = FIELD(disables_openacc)},
    {"-gpu", FORM_OPTIONAL, .read = read_gpu_options},
    {"-cuda", FORM_OPTIONAL, .read = read_gpu_options},
    {"-Mcuda", FORM_OPTIONAL, .read = read_gpu_options},
    {"-cudalib", FORM_OPTIONAL, .read = read_cuda_libraries},
    {"-Mcudalib", FORM_OPTIONAL, .read = read_cuda_libraries},
    {"-Minfo", FORM_OPTIONAL, .read = read_information},
    {"-Msafeptr", FORM_OPTIONAL, .read = read_safe_pointers},
    {"-tp", FORM_ASSIGNED, .read = read_processor},
    {"-rpath", FORM_ASSIGNED, .read = read_run_path},
    {"-R", FORM_VALUE, .read = read_run_path},

    {"-fast", .means = "-O3"},
    {"-fastsse", .means = "-O3"},
    {"-mp", FORM_OPTIONAL, .means = "-fopenmp"},
    {"-nomp", .means = "-fno-openmp"},
    {"-gopt", .means = "-g"},
    {"-c89", .means = "-std=gnu89"},
    {"-c99", .means = "-std=gnu99"},
    {"-c11", .means = "-std=gnu11"},
    {"-c18", .means = "-std=gnu17"},
    {"-Kieee", .means = "-fno-fast-math"},
    {"-KPIC", .means = "-fPIC"},
    {"-Mnofma", .means = "-ffp-contract=off"},
    {"-Muchar", .means = "-funsigned-char"},
    {"-Mschar", .means = "-fsigned-char"},
    {"-Mfcon", .means = "-fsingle-precision-constant"},
    {"-Minform=severe", .means = "-w"},
    {"-V", .mode = MODE_VERSION},
    {"-help", .mode = MODE_HELP},

    {"-Minform", .form = FORM_OPTIONAL},
    {"-Mneginfo", .form = FORM_OPTIONAL},
    {"-Minline", .form = FORM_OPTIONAL},
    {"-Munroll", .form = FORM_OPTIONAL},
    {"-Mvect", .form = FORM_OPTIONAL},
    {"-Mipa", .form = FORM_OPTIONAL},
    {"--diag_suppress", .form = FORM_ASSIGNED},
    {.name = "-Mfma"},
    {.name = "-Mlarge_arrays"},
    {.name = "-Knoieee"},
    {.name = "-acclibs"},
    {"-Ktrap", FORM_OPTIONAL, .read = ignore_with_warning},
    {"-traceback", .read = ignore_with_warning},
    {"-static-nvidia", .read = ignore_with_warning},
    {"-Bstatic_pgi", .read = ignore_with_warning},
    {0}};
