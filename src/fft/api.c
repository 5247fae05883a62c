// The entry point that adds an FFT to a link.
#include "fft/database.h"
#include "fft/header.h"
#include "jit/call.h"
#include "jit/entry.h"
#include "jit/inputs.h"

#include <ctype.h>
#include <inttypes.h>

typedef struct LinkFfts {
  Ffts ffts;
  Strings databases;
  Map functions, code; // Those that the link has, by id and by digest
} LinkFfts;

static bool is_identifier(const char *name) {
  for (const char *at = name; *at; at++)
    if (!isalnum((unsigned char)*at) && *at != '_') return false;
  return !isdigit((unsigned char)*name);
}

static bool read_description(cuweld_link *link, const cuweld_fft *given, Fft *fft, Arch *arch) {
  cuweld_fft in;
  if (!call_read_struct(link, "cuweld_fft", given, &in, sizeof in) ||
      !call_parse_arch(link, in.arch, arch))
    return false;
  *fft = (Fft){.values = {in.size, in.direction, in.type, in.precision, in.execution, in.real_mode,
                          in.elements_per_thread, in.ffts_per_block}};
  if (in.name && !is_identifier(in.name))
    return fail(link->ctx, "bad-fft", "the FFT's name `%s` is not an identifier", in.name);
  if (in.name && *in.name && fft_is_complex(fft)) fft->name = str_copy(link->ctx->arena, in.name);
  if (!link->arch.number) link->arch = *arch;
  if (!fft_check(link->ctx, fft) || !link_settle_arch(link)) return false;
  if (!arch->number) *arch = link->arch;
  return true;
}

static bool recall(cuweld_link *link, Digest key, Fft *fft, FftDatabase *database) {
  Span value;
  if (!cache_get(&link->cache, key, &value)) return false;
  Reader entry = reader_at(value, 0);
  read_into(&entry, &fft->function, sizeof fft->function);
  fft->id = read_u64(&entry);
  fft->last_radix = read_u32(&entry);
  fft->api = read_u32(&entry);
  *database = (FftDatabase){.text = read_string(&entry)};
  while (reader_left(&entry)) vec_push(link->ctx->arena, &database->code, entry_read_span(&entry));
  return !entry.failed;
}

static void remember(cuweld_link *link, Digest key, const Fft *fft, const FftDatabase *database) {
  Buffer entry = {.arena = link->ctx->arena};
  buffer_add(&entry, &fft->function, sizeof fft->function);
  buffer_add_u64(&entry, fft->id);
  buffer_add_u32(&entry, fft->last_radix);
  buffer_add_u32(&entry, fft->api);
  buffer_add_string(&entry, database->text);
  vec_each(piece, &database->code) entry_add_span(&entry, *piece);
  cache_put(&link->cache, key, buffer_span(&entry));
}

static bool look_up(cuweld_link *link, Fft *fft, Arch arch, FftDatabase *database) {
  if (!link_find_libraries(link, 1U << LIBRARY_CUFFT)) return false;
  Digest key = link_key(link, "cufft 2", LIBRARY_CUFFT);
  digest_add(&key, span_of(fft->values, sizeof fft->values));
  digest_add_number(&key, arch.number);
  if (recall(link, key, fft, database)) return true;
  Cufft *cufft = cufft_load(link->ctx, &link->libraries);
  if (!cufft || !database_of_one(link->ctx, cufft, fft, arch, database)) return false;
  remember(link, key, fft, database);
  return true;
}

static const Fft *fft_named(const LinkFfts *state, const char *name) {
  vec_each(known, &state->ffts) {
    if (str_equal(known->name, name)) return known;
  }
  return NULL;
}

static bool is_free_for(const LinkFfts *state, const Fft *fft) {
  const Fft *other = fft_named(state, fft->name);
  return !other || (fft_same(other, fft) && other->id == fft->id);
}

// Names that have been handed out stand, so only the later of two FFTs gets a suffix.
static bool give_name(cuweld_link *link, Fft *fft) {
  Arena *arena = link->ctx->arena;
  if (fft->name)
    return is_free_for(link->ffts, fft) ||
           fail(link->ctx, "bad-fft", "the link has another FFT named %s", fft->name);
  fft->name = fft_default_name(arena, fft, false);
  if (!is_free_for(link->ffts, fft)) fft->name = fft_default_name(arena, fft, true);
  const char *stem = fft->name;
  for (unsigned i = 2; !is_free_for(link->ffts, fft); i++)
    fft->name = str_format(arena, "%s_%u", stem, i);
  return true;
}

// FFTs share pieces, each of which may be linked only once. One function serves both directions,
// and cuFFT 12.4 does not always give the same bytes for it.
static bool add_code(cuweld_link *link, const Fft *fft, const FftDatabase *database) {
  Arena *arena = link->ctx->arena;
  const char *function = str_format(arena, "%" PRIu64 " %u", fft->id, fft->values[FFT_PRECISION]);
  if (fft->id && !map_add(arena, &link->ffts->functions, function)) return true;
  size_t first = link->inputs.count;
  vec_each(piece, &database->code) {
    if (!map_add(arena, &link->ffts->code, digest_hex(arena, digest_of(*piece)))) continue;
    if (!inputs_add_data(link, str_format(arena, "cuFFT's code %zu", link->ffts->code.count),
                         *piece))
      return false;
  }
  // No one chose its options, so it takes those of the sources that call it, and can be inlined.
  static const Codegen unsaid;
  for (size_t i = first; i < link->inputs.count; i++)
    link->inputs.items[i].module->codegen = &unsaid;
  return true;
}

static void update_headers(cuweld_link *link, const Fft *fft, const FftDatabase *database) {
  Arena *arena = link->ctx->arena;
  LinkFfts *state = link->ffts;
  if (fft->name && !fft_named(state, fft->name)) vec_push(arena, &state->ffts, *fft);
  strings_add_once(arena, &state->databases, database->text);
  link_set_header(link, FFT_HEADER_FILE, header_text(arena, &state->ffts));
  link_set_header(link, FFT_DATABASE_FILE, strings_join(arena, &state->databases, ""));
}

static const cuweld_fft_info *describe(Arena *arena, Fft *fft, const FftDatabase *database) {
  const CufftFunction *function = &fft->function;
  cuweld_code *code = arena_array(arena, cuweld_code, database->code.count);
  vec_each(piece, &database->code) code[piece_at] = (cuweld_code){piece->data, piece->size};
  cuweld_fft_info *info = arena_new(arena, cuweld_fft_info);
  *info = (cuweld_fft_info){
      .function = fft->api ? fft->name : NULL,
      .header = header_text(arena, &(Ffts){fft, 1, 1}),
      .database = database->text,
      .code = code,
      .code_count = database->code.count,
      .shared_bytes = (size_t)function->shared_bytes_per_fft * fft_ffts_per_block(fft),
      .shared_bytes_per_fft = function->shared_bytes_per_fft,
      .block = {function->threads_per_fft, fft_ffts_per_block(fft), 1},
      .elements_per_thread = function->elements_per_thread,
      .storage_size = function->storage_size,
  };
  return info;
}

static bool add_fft(cuweld_link *link, const cuweld_fft *given, const cuweld_fft_info **info) {
  Context *ctx = link->ctx;
  Fft fft;
  Arch arch = {0};
  FftDatabase database;
  if (!link->ffts) link->ffts = arena_new(ctx->arena, LinkFfts);
  if (!read_description(link, given, &fft, &arch) || !look_up(link, &fft, arch, &database) ||
      (fft_is_complex(&fft) && !give_name(link, &fft)) || !add_code(link, &fft, &database))
    return false;
  header_warn_of_unknown(ctx, &(Ffts){&fft, 1, 1});
  update_headers(link, &fft, &database);
  if (info) *info = describe(ctx->arena, &fft, &database);
  return true;
}

cuweld_status cuweld_link_add_fft(cuweld_link *link, const cuweld_fft *fft,
                                  const cuweld_fft_info **info) {
  if (info) *info = NULL;
  CALL(link, CALL_BUILD, NEEDS(link, fft) && add_fft(link, fft, info));
}
