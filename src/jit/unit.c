#include "jit/unit.h"

#include "jit/source.h"

Unit unit_of_source(Arena *arena, const Source *source) {
  Module *module = arena_new(arena, Module);
  module->name = module->fatbin.name = source->name;
  return (Unit){module, source, true, source->product.version,
                .piece = {PIECE_LTOIR, source->name, source->product.code}};
}

bool unit_is_lto(const Unit *unit) {
  return unit->piece.kind == PIECE_LTOIR || unit->piece.kind == PIECE_FATBIN;
}

// nvJitLink would choose again from a whole fatbin, so it is given one with this entry alone.
static bool take_ltoir(Context *ctx, Unit *unit, const FatbinEntry *entry) {
  unit->piece = (Piece){PIECE_LTOIR, unit->module->name, entry->payload};
  if (!entry->whole.size) return true;
  unit->piece.kind = PIECE_FATBIN;
  return fatbin_of_entries(ctx, entry, 1, &unit->piece.bytes);
}

static bool take_cubin(Context *ctx, Unit *unit, const FatbinEntry *entry) {
  const Cubin *cubin = module_cubin(ctx, unit->module, entry);
  if (!cubin) return false;
  unit->piece = (Piece){PIECE_CUBIN, unit->module->name, cubin->elf.bytes};
  unit->needs = cubin->toolkit;
  unit->finished = !cubin->relocatable;
  if (cubin->relocatable) unit->module->cubin = cubin;
  return true;
}

// PTX 9.1 came with CUDA 13.1. CUDA 12's minor numbers run one ahead from PTX 8.7 on.
static unsigned toolkit_of_ptx(const FatbinEntry *entry) {
  return 10 * (entry->major + 4) + entry->minor + (entry->major == 8 && entry->minor >= 7);
}

static bool ptx_piece(Context *ctx, const Module *module, const FatbinEntry *entry, Piece *piece) {
  Span text;
  if (!fatbin_unpack(ctx, ctx->arena, module->name, entry, &text)) return false;
  *piece = (Piece){PIECE_PTX, module->name, span_of(str_of_span(ctx->arena, text), text.size)};
  return true;
}

static bool lacks_architecture(cuweld_link *link, const Module *module) {
  Context *ctx = link->ctx;
  const char *arch = arch_name(ctx->arena, "sm_", link->arch);
  Diagnostic *error = report(ctx, SEVERITY_ERROR, "missing-architecture", "%s has no code for %s",
                             module->name, arch);
  report_detail(ctx, error, "it has %s", module_targets_text(ctx->arena, module));
  report_fix(ctx, error, "compile it with -arch=%s", arch);
  return false;
}

bool unit_prepare(cuweld_link *link, Unit *unit) {
  if (unit->piece.kind) return true;
  const FatbinEntry *ltoir = module_entry(unit->module, CODE_LTO, link->arch);
  const FatbinEntry *cubin = module_entry(unit->module, CODE_CUBIN, link->arch);
  const FatbinEntry *ptx = module_entry(unit->module, CODE_PTX, link->arch);
  if (ltoir) return take_ltoir(link->ctx, unit, ltoir);
  if (cubin) return take_cubin(link->ctx, unit, cubin);
  if (!ptx) return lacks_architecture(link, unit->module);
  unit->needs = toolkit_of_ptx(ptx);
  return ptx_piece(link->ctx, unit->module, ptx, &unit->piece);
}

Span piece_link_alone(cuweld_link *link, Piece piece, const char *option) {
  Arena *arena = link->ctx->arena;
  Linkage job = {0};
  strings_add(arena, &job.options, arch_name(arena, "-arch=sm_", link->arch), option);
  if (piece.kind == PIECE_LTOIR || piece.kind == PIECE_FATBIN)
    vec_push(arena, &job.options, "-lto");
  else
    strings_extend(arena, &job.options, &link->options);
  vec_push(arena, &job.pieces, piece);
  return nvjitlink_run(link->ctx, &link->libraries, &job) ? job.code : (Span){0};
}

bool module_take_symbols(Context *ctx, Module *module, Span code) {
  if (!code.size) return true;
  Cubin *cubin = arena_new(ctx->arena, Cubin);
  if (!cubin_read(ctx, module->name, code, cubin)) return false;
  module->cubin = cubin;
  return true;
}

// The cubin then stands in for the PTX, so that it is compiled once.
static bool compile_ptx(cuweld_link *link, Unit *unit, const FatbinEntry *entry) {
  Piece ptx;
  if (!ptx_piece(link->ctx, unit->module, entry, &ptx)) return false;
  Span code = piece_link_alone(link, ptx, "-r");
  if (code.size && !module_entry(unit->module, CODE_LTO, link->arch))
    unit->piece = (Piece){PIECE_CUBIN, ptx.name, code};
  return module_take_symbols(link->ctx, unit->module, code);
}

bool unit_read_symbols(cuweld_link *link, Unit *unit) {
  Module *module = unit->module;
  if (module->cubin || unit->examined) return true;
  unit->examined = true;
  if (unit->source) return module_take_symbols(link->ctx, module, source_cubin(link, unit->source));
  const FatbinEntry *cubin = module_entry(module, CODE_CUBIN, link->arch);
  const FatbinEntry *ptx = module_entry(module, CODE_PTX, link->arch);
  if (cubin) return (module->cubin = module_cubin(link->ctx, module, cubin)) != NULL;
  return ptx ? compile_ptx(link, unit, ptx) : module_read_symbols(link->ctx, module);
}
