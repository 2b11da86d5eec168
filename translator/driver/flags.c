/* Our own flags, and those of GCC and Clang that matter to us or take a separate value. */
#include "driver/flags.h"

#include "ir/options.h"

#include <string.h>

static void read_architectures(FlagParser *parser, const char *list) {
  StringList names = split_at(parser->arena, list, ",");
  FOR_EACH(name, names) {
    if (!is_plain_word(name)) /* It would reach the shell of nvcc or hipcc. */
      refuse_flag(parser, "unknown architecture '%s'", name);
    else if (strcmp(name, "native") != 0)
      add_string_once(parser->arena, &parser->line->architectures, name);
  }
}

static void read_pass(FlagParser *parser, const char *name) {
  if (!is_one_of(name, "frontend infer resolve group transform schedule"))
    refuse_flag(parser,
                "unknown pass '%s': choose frontend, infer, resolve, group, transform or schedule",
                name);
}

static void read_disabled(FlagParser *parser, const char *list) {
  StringList names = split_at(parser->arena, list, ",");
  FOR_EACH(name, names) {
    if (!is_one_of(name, OPTIMIZATIONS))
      refuse_flag(parser, "unknown optimization '%s': choose among %s", name, OPTIMIZATIONS);
    add_string_once(parser->arena, &parser->line->disabled, name);
  }
}

static void read_nvcc_flag(FlagParser *parser, const char *flag) {
  ADD_WORDS(parser->arena, &parser->line->nvcc_flags, flag);
}

static void read_hipcc_flag(FlagParser *parser, const char *flag) {
  ADD_WORDS(parser->arena, &parser->line->hipcc_flags, flag);
}

const Flag own_flags[] = {
    {"--translate", .mode = MODE_TRANSLATE},
    {"--export", FORM_ASSIGNED, .mode = MODE_EXPORT, .stores = FIELD(export_folder)},
    {"--device-link", .mode = MODE_DEVICE_LINK},
    {"--print-compile-flags", .mode = MODE_COMPILE_FLAGS},
    {"--print-link-flags", .mode = MODE_LINK_FLAGS},
    {"--version", .mode = MODE_VERSION},
    {"--help", .mode = MODE_HELP},
    {"--backend", FORM_ASSIGNED, .stores = FIELD(backend)},
    {"--offload-arch", FORM_ASSIGNED, .read = read_architectures},
    {"--host-cc", FORM_ASSIGNED, .stores = FIELD(host_compiler)},
    {"--explain", .sets = FIELD(explains)},
    {"--explain-json", FORM_ASSIGNED, .stores = FIELD(report_path)},
    {"--dump", FORM_ASSIGNED, .stores = FIELD(dump), .read = read_pass},
    {"--disable", FORM_ASSIGNED, .read = read_disabled},
    {"-Xnvcc", FORM_ASSIGNED, .read = read_nvcc_flag},
    {"-Xhipcc", FORM_ASSIGNED, .read = read_hipcc_flag},
    {0}};

static void read_language(FlagParser *parser, const char *language) {
  parser->language = strcmp(language, "none") == 0 ? NULL : language;
}

static void read_standard(FlagParser *parser, const char *standard) {
  if (strstr(standard, "++")) return;
  ADD_WORDS(parser->arena, &parser->line->language_flags,
            arena_format(parser->arena, "-std=%s", standard));
}

/* As one word, which is how the search for libraries expects it. */
static void read_library_flag(FlagParser *parser, const char *value) {
  pass_word(parser, FLAG_LINKER, arena_format(parser->arena, "%.2s%s", parser->word, value));
}

static void refuse_unsupported(FlagParser *parser, const char *value) {
  (void)value;
  refuse_flag(parser, "'%s' is not supported: device code would not follow it", parser->word);
}

#define LANGUAGE_FLAG(name, form)                                                                  \
  { name, form, FLAG_COMMON, .lists = FIELD(language_flags) }

const Flag cc_flags[] = {
    {"-c", .mode = MODE_COMPILE},
    {"-S", .mode = MODE_ASSEMBLY},
    {"-fsyntax-only", .mode = MODE_SYNTAX},
    {"-E", .mode = MODE_PREPROCESS},
    {"-o", FORM_VALUE, .stores = FIELD(output)},
    {"-x", FORM_VALUE, .read = read_language},
    {"-v", FORM_ALONE, FLAG_COMMON, .sets = FIELD(is_verbose)},
    {"-w", FORM_ALONE, FLAG_COMMON, .sets = FIELD(hides_warnings)},

    {"-dumpbase", FORM_ASSIGNED, .passed_as = FLAG_COMMON},
    {"-dumpbase-ext", FORM_ASSIGNED, .passed_as = FLAG_COMMON},
    {"-dumpdir", FORM_ASSIGNED, .passed_as = FLAG_COMMON},
    {"-dump", FORM_PREFIX, FLAG_COMMON, .mode = MODE_ASK_HOST},
    {"-print-", FORM_PREFIX, FLAG_COMMON, .mode = MODE_ASK_HOST},
    {"--print-", FORM_PREFIX, FLAG_COMMON, .mode = MODE_ASK_HOST},
    {"--help=", FORM_PREFIX, FLAG_COMMON, .mode = MODE_ASK_HOST},
    {"--showme", FORM_PREFIX, FLAG_COMMON, .mode = MODE_ASK_HOST},
    {"-###", FORM_ALONE, FLAG_COMMON, .mode = MODE_ASK_HOST},

    {"-M", FORM_ALONE, FLAG_DEPENDENCY, .mode = MODE_PREPROCESS},
    {"-MM", FORM_ALONE, FLAG_DEPENDENCY, .mode = MODE_PREPROCESS},
    {"-MD", FORM_ALONE, FLAG_DEPENDENCY, .sets = FIELD(writes_dependencies)},
    {"-MMD", FORM_ALONE, FLAG_DEPENDENCY, .sets = FIELD(writes_dependencies)},
    {"-MF", FORM_VALUE, FLAG_DEPENDENCY, .stores = FIELD(dependency_path)},
    {"-MT", FORM_VALUE, FLAG_DEPENDENCY, .sets = FIELD(names_dependency_target)},
    {"-MQ", FORM_VALUE, FLAG_DEPENDENCY, .sets = FIELD(names_dependency_target)},
    {"-MP", .passed_as = FLAG_DEPENDENCY},
    {"-MG", .passed_as = FLAG_DEPENDENCY},
    {"-M", FORM_PREFIX, .read = ignore_with_warning}, /* The rest are nvc's. */
    {"-Wp,-M", FORM_PREFIX, .passed_as = FLAG_DEPENDENCY},

    {"-D", FORM_VALUE, .passed_as = FLAG_PREPROCESSOR},
    {"-U", FORM_VALUE, .passed_as = FLAG_PREPROCESSOR},
    {"-I", FORM_VALUE, .passed_as = FLAG_PREPROCESSOR},
    {"-include", FORM_VALUE, .passed_as = FLAG_PREPROCESSOR},
    {"-imacros", FORM_VALUE, .passed_as = FLAG_PREPROCESSOR},
    {"-isystem", FORM_VALUE, .passed_as = FLAG_PREPROCESSOR},
    {"-iquote", FORM_VALUE, .passed_as = FLAG_PREPROCESSOR},
    {"-idirafter", FORM_VALUE, .passed_as = FLAG_PREPROCESSOR},
    {"-isysroot", FORM_VALUE, .passed_as = FLAG_PREPROCESSOR},
    {"-iprefix", FORM_VALUE, .passed_as = FLAG_PREPROCESSOR},
    {"-iwithprefixbefore", FORM_VALUE, .passed_as = FLAG_PREPROCESSOR},
    {"-iwithprefix", FORM_VALUE, .passed_as = FLAG_PREPROCESSOR},
    {"-Xpreprocessor", FORM_VALUE, .passed_as = FLAG_PREPROCESSOR},
    {"-Wp,", FORM_PREFIX, .passed_as = FLAG_PREPROCESSOR},
    {"-P", .passed_as = FLAG_LISTING},
    {"-C", .passed_as = FLAG_LISTING},
    {"-CC", .passed_as = FLAG_LISTING},
    {"-dD", .passed_as = FLAG_LISTING},
    {"-dM", .passed_as = FLAG_LISTING},
    {"-undef", .passed_as = FLAG_PREPROCESSOR},
    {"-finput-charset=", FORM_PREFIX, .passed_as = FLAG_PREPROCESSOR},

    {"-l", FORM_VALUE, .read = read_library_flag},
    {"-L", FORM_VALUE, .read = read_library_flag},
    {"-Wl,", FORM_PREFIX, .passed_as = FLAG_LINKER},
    {"-Xlinker", FORM_VALUE, .passed_as = FLAG_LINKER},
    {"-T", FORM_VALUE, .passed_as = FLAG_LINKER},
    {"-u", FORM_VALUE, .passed_as = FLAG_LINKER},
    {"-z", FORM_VALUE, .passed_as = FLAG_LINKER},
    {"-e", FORM_ASSIGNED, .passed_as = FLAG_LINKER},
    {"-shared", .passed_as = FLAG_LINKER},
    {"-rdynamic", .passed_as = FLAG_LINKER},
    {"-static", FORM_ALONE, FLAG_LINKER, .sets = FIELD(links_statically)},
    {"-static-pie", FORM_ALONE, FLAG_LINKER, .sets = FIELD(links_statically)},
    {"-r", FORM_ALONE, FLAG_LINKER, .sets = FIELD(links_partially)},

    {"-fopenacc", .clears = FIELD(disables_openacc)},
    {"-fno-openacc", .sets = FIELD(disables_openacc)},
    {"-fopenacc-dim=", .form = FORM_PREFIX},
    {"-foffload", .form = FORM_PREFIX},
    {"-fopenmp", FORM_OPTIONAL, FLAG_COMMON, .sets = FIELD(has_openmp)},
    {"-fno-openmp", FORM_ALONE, FLAG_COMMON, .clears = FIELD(has_openmp)},

    {"-Ofast", FORM_ALONE, FLAG_COMMON, .sets = FIELD(has_optimization_level),
     .means = "-gpu=fastmath"},
    {"-O", FORM_PREFIX, FLAG_COMMON, .sets = FIELD(has_optimization_level)},
    {"-g0", FORM_ALONE, FLAG_COMMON, .clears = FIELD(has_debug_info)},
    {"-g", FORM_PREFIX, FLAG_COMMON, .sets = FIELD(has_debug_info)},
    {"-ffast-math", FORM_ALONE, FLAG_COMMON, .sets = FIELD(has_fast_math)},
    {"-fno-fast-math", FORM_ALONE, FLAG_COMMON, .clears = FIELD(has_fast_math)},
    {"-ffp-contract=off", FORM_ALONE, FLAG_COMMON, .sets = FIELD(forbids_fma)},
    {"-fsanitize", FORM_PREFIX, FLAG_COMMON, .lists = FIELD(sanitizer_flags)},
    {"-fno-sanitize", FORM_PREFIX, FLAG_COMMON, .lists = FIELD(sanitizer_flags)},

    {"-std", FORM_ASSIGNED, FLAG_COMMON, .read = read_standard},
    {"--std", FORM_ASSIGNED, FLAG_COMMON, .read = read_standard},
    LANGUAGE_FLAG("-ansi", FORM_ALONE),
    LANGUAGE_FLAG("-fsigned-char", FORM_ALONE),
    LANGUAGE_FLAG("-funsigned-char", FORM_ALONE),
    LANGUAGE_FLAG("-fno-signed-char", FORM_ALONE),
    LANGUAGE_FLAG("-fno-unsigned-char", FORM_ALONE),
    LANGUAGE_FLAG("-fstrict-aliasing", FORM_ALONE),
    LANGUAGE_FLAG("-fno-strict-aliasing", FORM_ALONE),
    LANGUAGE_FLAG("-fshort-enums", FORM_ALONE),
    LANGUAGE_FLAG("-fno-short-enums", FORM_ALONE),
    LANGUAGE_FLAG("-fshort-wchar", FORM_ALONE),
    LANGUAGE_FLAG("-fno-short-wchar", FORM_ALONE),
    /* With no number, GCC would ignore the pragma that protects the runtime's tables. */
    {"-fpack-struct", .means = "-fpack-struct=1"},
    LANGUAGE_FLAG("-fpack-struct", FORM_OPTIONAL),
    LANGUAGE_FLAG("-fno-pack-struct", FORM_ALONE),
    LANGUAGE_FLAG("-fms-extensions", FORM_ALONE),
    LANGUAGE_FLAG("-fno-ms-extensions", FORM_ALONE),
    LANGUAGE_FLAG("-fgnu89-inline", FORM_ALONE),
    {"-fsingle-precision-constant", .read = refuse_unsupported},
    {"-funsigned-bitfields", .read = refuse_unsupported},
    {"-fno-signed-bitfields", .read = refuse_unsupported},
    {"-mms-bitfields", .read = refuse_unsupported},
    {"-fsso-struct=big-endian", .read = refuse_unsupported},
    {"-mlong-double-64", .read = refuse_unsupported},
    {"-mlong-double-128", .read = refuse_unsupported},
    {"-fexec-charset", FORM_ASSIGNED, FLAG_COMMON, .stores = FIELD(execution_charset)},
    LANGUAGE_FLAG("-fwrapv", FORM_ALONE),
    {"-ftrapv", FORM_ALONE, FLAG_COMMON, .lists = FIELD(host_only_flags)},
    LANGUAGE_FLAG("-fno-strict-overflow", FORM_ALONE),

    {"-B", FORM_VALUE, .passed_as = FLAG_COMMON},
    {"-Xassembler", FORM_VALUE, .passed_as = FLAG_COMMON},
    {"-Xclang", FORM_VALUE, .passed_as = FLAG_COMMON},
    {"-mllvm", FORM_ASSIGNED, .passed_as = FLAG_COMMON},
    {"--param", FORM_ASSIGNED, .passed_as = FLAG_COMMON},
    {"--sysroot", FORM_ASSIGNED, .passed_as = FLAG_COMMON},
    {"-", FORM_PREFIX, .passed_as = FLAG_COMMON},
    {0}};
