#include "support/writer.h"

#include <string.h>

void write_bytes(Writer *writer, const char *bytes, size_t length) {
  if (writer->length + length >= writer->capacity) {
    writer->capacity = 2 * (writer->length + length) + 32;
    char *larger = arena_allocate(writer->arena, writer->capacity);
    writer->text = memcpy(larger, writer_text(writer), writer->length);
  }
  memcpy(writer->text + writer->length, bytes, length);
  writer->length += length;
}

static void write_indented(Writer *writer, const char *text) {
  while (*text) {
    size_t length = strcspn(text, "\n");
    if (length && (!writer->length || writer->text[writer->length - 1] == '\n'))
      for (int level = 0; level < writer->depth; level++) write_bytes(writer, "  ", 2);
    length += text[length] == '\n';
    write_bytes(writer, text, length);
    text += length;
  }
}

#define WRITE_ARGUMENTS(writer, format)                                                            \
  do {                                                                                             \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    write_indented(writer, arena_vformat((writer)->arena, format, arguments));                     \
    va_end(arguments);                                                                             \
  } while (0)

void write_text(Writer *writer, const char *format, ...) { WRITE_ARGUMENTS(writer, format); }

void write_line(Writer *writer, const char *format, ...) {
  WRITE_ARGUMENTS(writer, format);
  write_bytes(writer, "\n", 1);
}

void write_open(Writer *writer, const char *format, ...) {
  WRITE_ARGUMENTS(writer, format);
  write_bytes(writer, "\n", 1);
  writer->depth++;
}

void write_close(Writer *writer, const char *format, ...) {
  writer->depth--;
  WRITE_ARGUMENTS(writer, format);
  write_bytes(writer, "\n", 1);
}

const char *writer_text(const Writer *writer) { return writer->text ? writer->text : ""; }

const char *join_strings(Arena *arena, StringList strings, const char *separator) {
  Writer joined = {.arena = arena};
  FOR_EACH(text, strings) {
    if (text_index) write_bytes(&joined, separator, strlen(separator));
    write_bytes(&joined, text, strlen(text));
  }
  return writer_text(&joined);
}

const char *c_string_literal(Arena *arena, const char *bytes, size_t length) {
  Writer literal = {.arena = arena};
  write_text(&literal, "\"");
  for (size_t i = 0; i < length; i++) {
    unsigned char byte = (unsigned char)bytes[i];
    bool starts_trigraph = byte == '?' && i && bytes[i - 1] == '?';
    if (byte == '\n' || byte == '\t')
      write_text(&literal, "\\%c", byte == '\n' ? 'n' : 't');
    else if (byte == '"' || byte == '\\' || starts_trigraph)
      write_text(&literal, "\\%c", byte);
    else if (byte < ' ' || byte > '~')
      write_text(&literal, "\\%03o", byte);
    else
      write_bytes(&literal, &bytes[i], 1);
  }
  write_text(&literal, "\"");
  return writer_text(&literal);
}

const char *c_string(Arena *arena, const char *text) {
  return c_string_literal(arena, text, strlen(text));
}

const char *comment_text(Arena *arena, const char *text) {
  Writer safe = {.arena = arena};
  for (const char *at = text; *at; at++) {
    write_bytes(&safe, (unsigned char)*at < ' ' ? " " : at, 1);
    if (!strncmp(at, "*/", 2) || !strncmp(at, "/*", 2)) write_bytes(&safe, " ", 1);
  }
  return writer_text(&safe);
}
