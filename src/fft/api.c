// cuweld_link_add_fft: gets one FFT's code, from the cache if possible, and adds it to a run-time
// link together with the headers that the link's sources need to call it.
#include "fft/private.h"

#include "jit/jit.h"

#include <ctype.h>
#include <inttypes.h>

// What a cuweld_link remembers of the FFTs that were added to it.
typedef struct LinkFfts {
  FftLibraries libraries;
  Ffts ffts;
  Strings databases; // The text of lto_database.hpp.inc for each FFT
  // The functions that the link already has, by cuFFT's id or libmathdx's symbol, and the pieces of
  // code that it already has, by digest.
  Map functions, code;
} LinkFfts;

static bool is_identifier(const char *name) {
  for (const char *at = name; *at; at++)
    if (!isalnum((unsigned char)*at) && *at != '_') return false;
  return !isdigit((unsigned char)*name);
}

// Checks the caller's description and turns it into an Fft and the architecture to make it for.
static bool read_description(cuweld_link *link, const cuweld_fft *given, Fft *fft, Arch *arch) {
  cuweld_fft in;
  if (!call_read_struct(link, "cuweld_fft", given, &in, sizeof in) ||
      !call_parse_arch(link, in.arch, arch))
    return false;
  *fft = (Fft){.values = {in.size, in.direction, in.type, in.precision, in.execution, in.real_mode,
                          in.elements_per_thread, in.ffts_per_block}};
  if (in.name && !is_identifier(in.name))
    return fail(link->ctx, "bad-fft", "the FFT's name `%s` is not an identifier", in.name);
  if (in.name && *in.name) fft->name = str_copy(link->ctx->arena, in.name);
  if (!link->arch.number) link->arch = *arch;
  if (!fft_check(link->ctx, fft) || !link_settle_arch(link)) return false;
  if (!arch->number) *arch = link->arch;
  return true;
}

// Finds cuFFT and libmathdx when a link gets its first FFT. nvJitLink must be as new as cuFFT, so
// cuFFT's toolkit becomes the first place where the link looks for its other libraries.
static void start_ffts(cuweld_link *link) {
  link->ffts = arena_new(link->ctx->arena, LinkFfts);
  link->ffts->libraries = fft_libraries_find(link->ctx, link->cuda_home, link->libraries.toolkit);
  if (!link->libraries.toolkit) link->libraries.toolkit = link->ffts->libraries.cufft.toolkit;
}

static void read_pieces(Arena *arena, Reader *entry, Spans *pieces) {
  for (uint32_t left = read_u32(entry); left && !entry->failed; left--)
    vec_push(arena, pieces, entry_read_span(entry));
}

static void add_pieces(Buffer *entry, const Spans *pieces) {
  buffer_add_u32(entry, (uint32_t)pieces->count);
  vec_each(piece, pieces) entry_add_span(entry, *piece);
}

// Reads an FFT's answer from the cache, and repeats the messages that making it gave. Returns false
// on a miss.
static bool recall(cuweld_link *link, Digest key, Fft *fft, FftDatabase *database) {
  Arena *arena = link->ctx->arena;
  Span value;
  if (!cache_get(&link->cache, key, &value)) return false;
  Reader entry = reader_at(value, 0);
  Fft stored = *fft;
  read_into(&entry, &stored.function, sizeof stored.function);
  stored.id = read_u64(&entry);
  stored.last_radix = read_u32(&entry);
  stored.api = read_u32(&entry);
  stored.own_storage = read_u32(&entry);
  const char *symbol = read_string(&entry);
  *database = (FftDatabase){.text = read_string(&entry)};
  read_pieces(arena, &entry, &database->code);
  read_pieces(arena, &entry, &database->mathdx_code);
  Diagnostics messages = entry_read_diagnostics(arena, &entry);
  if (entry.failed) return false;
  *fft = stored;
  fft->symbol = *symbol ? symbol : NULL;
  report_all(link->ctx, &messages);
  return true;
}

static void remember(cuweld_link *link, Digest key, const Fft *fft, const FftDatabase *database,
                     const Diagnostics *messages) {
  Buffer entry = {.arena = link->ctx->arena};
  buffer_add(&entry, &fft->function, sizeof fft->function);
  buffer_add_u64(&entry, fft->id);
  buffer_add_u32(&entry, fft->last_radix);
  buffer_add_u32(&entry, fft->api);
  buffer_add_u32(&entry, fft->own_storage);
  buffer_add_string(&entry, fft->symbol ? fft->symbol : "");
  buffer_add_string(&entry, database->text);
  add_pieces(&entry, &database->code);
  add_pieces(&entry, &database->mathdx_code);
  entry_add_diagnostics(&entry, messages);
  cache_put(&link->cache, key, buffer_span(&entry));
}

static bool look_up(cuweld_link *link, Fft *fft, Arch arch, FftDatabase *database) {
  Digest key = cache_key("fft");
  digest_add_text(&key, CUWELD_VERSION);
  digest_add_fft_libraries(&key, &link->ffts->libraries);
  digest_add(&key, span_of(fft->values, sizeof fft->values));
  digest_add_number(&key, arch.number);
  if (recall(link, key, fft, database)) return true;
  Context *aside = context_aside(link->ctx);
  FftJob job = {&link->ffts->libraries, &(Ffts){fft, 1, 1}, {&arch, 1, 1}, .best_alone = true};
  bool made = ffts_make(aside, &job, database);
  report_all(link->ctx, &aside->diagnostics);
  if (made) remember(link, key, fft, database, &aside->diagnostics);
  return made;
}

static const Fft *fft_named(const LinkFfts *state, const char *name) {
  vec_each(known, &state->ffts) {
    if (str_equal(known->name, name)) return known;
  }
  return NULL;
}

// Whether the FFT's name is unused in the link, or already names this very function.
static bool is_free_for(const LinkFfts *state, const Fft *fft) {
  const Fft *other = fft_named(state, fft->name);
  return !other || (fft_same(other, fft) && other->id == fft->id &&
                    str_equal(other->symbol ? other->symbol : "", fft->symbol ? fft->symbol : ""));
}

// Gives the FFT a name that no other function of the link has. A name that was handed to the caller
// cannot change, so of two FFTs whose names clash only the later one gets a suffix.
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

// Adds a function's code to the link, unless the link already has it. Several FFTs can share a
// piece of code, which may be linked only once, so pieces are compared by digest. Functions are
// also compared by name, since one function serves several FFTs and cuFFT 12.4 does not always give
// the same bytes for it. `function` is NULL if the function has no name.
static bool add_function(cuweld_link *link, const char *maker, const char *function,
                         const Spans *code) {
  Arena *arena = link->ctx->arena;
  if (function && !map_add(arena, &link->ffts->functions, function)) return true;
  size_t first = link->inputs.count;
  vec_each(piece, code) {
    if (!map_add(arena, &link->ffts->code, digest_hex(arena, digest_of(*piece)))) continue;
    if (!inputs_add_data(link, str_format(arena, "%s's code %zu", maker, link->ffts->code.count),
                         *piece))
      return false;
  }
  // The user chose no compile options for this code. It is marked as having none, so that it takes
  // those of the sources that call it and can be inlined into them.
  static const Codegen unsaid;
  for (size_t i = first; i < link->inputs.count; i++)
    link->inputs.items[i].module->codegen = &unsaid;
  return true;
}

static bool add_code(cuweld_link *link, const Fft *fft, const FftDatabase *database) {
  const char *id =
      str_format(link->ctx->arena, "%" PRIu64 " %u", fft->id, fft->values[FFT_PRECISION]);
  return add_function(link, "cuFFT", fft->id ? id : NULL, &database->code) &&
         add_function(link, "libmathdx", fft->symbol, &database->mathdx_code);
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
  Spans pieces = database_code(arena, database);
  cuweld_code *code = arena_array(arena, cuweld_code, pieces.count);
  vec_each(piece, &pieces) code[piece_at] = (cuweld_code){piece->data, piece->size};
  cuweld_fft_info *info = arena_new(arena, cuweld_fft_info);
  *info = (cuweld_fft_info){
      .function = fft_has_function(fft) ? fft->name : NULL,
      .header = header_text(arena, &(Ffts){fft, 1, 1}),
      .database = database->text,
      .code = code,
      .code_count = pieces.count,
      .shared_bytes = (size_t)function->shared_bytes_per_fft * fft_ffts_per_block(fft),
      .shared_bytes_per_fft = function->shared_bytes_per_fft,
      .block = {function->threads_per_fft, fft_ffts_per_block(fft), 1},
      .elements_per_thread = function->elements_per_thread,
      .storage_size = function->storage_size,
      .spectrum_size = fft_spectrum_size(fft),
      .spectrum_per_thread = fft_spectrum_per_thread(fft),
  };
  return info;
}

static bool add_fft(cuweld_link *link, const cuweld_fft *given, const cuweld_fft_info **info) {
  Context *ctx = link->ctx;
  Fft fft;
  Arch arch = {0};
  FftDatabase database;
  if (!read_description(link, given, &fft, &arch)) return false;
  if (!link->ffts) start_ffts(link);
  if (!look_up(link, &fft, arch, &database)) return false;
  if (!fft.symbol && !fft_suits_cufft(&fft))
    fft.name = NULL;
  else if (!give_name(link, &fft))
    return false;
  if (!add_code(link, &fft, &database)) return false;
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
