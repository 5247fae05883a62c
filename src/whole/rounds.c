// Builds targets in rounds. A round cuts a target into parts, optimises and assembles them, links
// them, and checks the result. A step that finds a fault adds a restriction and ends the round. The
// next round then repeats only the parts that the restriction changes.
#include "whole/private.h"

enum { BANK_MOVES_LIMIT = 2 };

// A line number in an excerpt would mean nothing to the user. So the module's own text is parsed,
// to get a message with the real line.
void blame_module(Context *ctx, Target *target, const PartResult *result) {
  TargetModule *module = &target->modules.items[result->culprit];
  Arena scratch = {.on_exhausted = ctx->arena->on_exhausted};
  Ptx ptx = {.arena = &scratch};
  Span text;
  if (fatbin_unpack(ctx, &scratch, module->module->name, module->ptx, &text)) ptx_parse(&ptx, text);
  module->problem = str_copy(ctx->arena, ptx.problem ? ptx.problem : result->problem);
  module->listing = NULL;
  arena_free(&scratch);
}

// Restricts what a part defines by one more step, after a tool has refused the part. Several roots
// are first given a part each, so that only the one at fault loses.
static void restrict_part(Context *ctx, TargetBuild *build, const Part *part, const char *cause) {
  Arena *arena = ctx->arena;
  TargetModule *module = &build->target->modules.items[part->module];
  trace(ctx, "%s: %s", part_title(arena, part), cause);
  build->needs_round = true;
  if (part->kind == PART_PLAIN) {
    module->problem = cause;
    // A fixed module gets a plain part only because other parts need its private symbols. So they
    // must no longer see its code.
    if (module->is_fixed) {
      module->listing = NULL;
      build->summary = NULL;
    }
    module->is_fixed = true;
    return;
  }
  vec_each(root, &part->roots) {
    const char *name = (*root)->listed->name;
    Restriction *restriction = target_restriction(arena, build->target, name);
    if (part->roots.count > 1 && !restriction->is_alone)
      restriction->is_alone = true;
    else if (part->result.is_whole)
      restriction->allowed_change = ALLOWED_CHANGE_LINKED;
    else
      *restriction = (Restriction){ALLOWED_CHANGE_PLAIN,
                                   .why = str_format(arena, "`%s` keeps its plain code: %s",
                                                     brief_title(arena, name), cause)};
  }
}

static void check_texts(Context *ctx, TargetBuild *build) {
  vec_each(part, &build->parts) {
    const PartResult *result = &(*part)->result;
    if (!result->problem) continue;
    if (result->culprit == SIZE_MAX) {
      restrict_part(ctx, build, *part,
                    str_format(ctx->arena, "its PTX cannot be merged: %s", result->problem));
    } else if (build->target->modules.items[result->culprit].listing) {
      blame_module(ctx, build->target, result);
      build->summary = NULL;
      build->needs_round = true;
    }
  }
}

// Returns the builds that have parts, and in whose round no step has found a fault yet.
static TargetBuilds unhindered(Arena *arena, const TargetBuilds *builds) {
  TargetBuilds going = {0};
  vec_each(build, builds) {
    if ((*build)->parts.count && !(*build)->needs_round) vec_push(arena, &going, *build);
  }
  return going;
}

static PartList parts_of(Arena *arena, const TargetBuilds *builds) {
  PartList all = {0};
  vec_each(build, builds)
    vec_each(part, &(*build)->parts) vec_push(arena, &all, *part);
  return all;
}

static bool make_texts(Context *ctx, PartCompiler *compiler, const TargetBuilds *builds) {
  TargetBuilds going = unhindered(ctx->arena, builds);
  PartList all = parts_of(ctx->arena, &going), fresh = {0};
  vec_each(part, &all) {
    if (!(*part)->result.text.size) vec_push(ctx->arena, &fresh, *part);
  }
  if (!parts_optimize(ctx, compiler, &fresh)) return false;
  vec_each(build, &going) check_texts(ctx, *build);
  return true;
}

// Starts a round with the promising parts. The summary is made again only when a module has turned
// out not to be understood.
static void cut_promising(Arena *arena, const TargetBuilds *builds) {
  vec_each(each, builds) {
    TargetBuild *build = *each;
    if (!build->summary) build->summary = summary_of(arena, build->target);
    build->needs_round = false;
    build->parts = cut_promising_parts(arena, build->summary, &build->bank, &build->remarks);
  }
}

// Drops the promising parts that gained nothing, and adds the plain parts that define the rest.
static void cut_rest(Arena *arena, const TargetBuilds *builds) {
  TargetBuilds going = unhindered(arena, builds);
  vec_each(each, &going) {
    TargetBuild *build = *each;
    PartList parts = {0};
    build->left_alone = (Strings){0};
    vec_each(part, &build->parts) {
      strings_extend(arena, &build->left_alone, &(*part)->result.left_alone);
      if (part_gains(*part)) vec_push(arena, &parts, *part);
    }
    PartList rest = cut_plain_parts(arena, build->summary, &parts);
    vec_each(part, &rest) vec_push(arena, &parts, *part);
    build->parts = parts;
  }
}

// Returns the plain link with each module's parts in that module's place. The order is kept because
// nvlink chooses among weak variables by it.
static NvlinkRun link_of(Arena *arena, const TargetBuild *build, const ToolJob **jobs) {
  const Target *target = build->target;
  NvlinkRun run = target->plain;
  run.pieces.count = run.pieces.capacity = 0;
  vec_each(piece, &target->plain.pieces) {
    size_t before = run.pieces.count;
    vec_each(part, &build->parts) {
      FatbinEntry entry = {CODE_CUBIN, target->arch, .payload = jobs[part_at]->output};
      if ((*part)->module == piece_at)
        vec_push(arena, &run.pieces, (LinkPiece){piece->module, .entry = entry});
    }
    if (run.pieces.count == before) vec_push(arena, &run.pieces, *piece);
  }
  return run;
}

// Restricts each part that ptxas refused. A sealed part must also have no constant data of its own,
// since nvlink would move that data and leave the offsets in its code as they are.
static void check_machine_code(Context *ctx, TargetBuild *build, const ToolJob **jobs) {
  vec_each(part, &build->parts) {
    const ToolJob *job = jobs[part_at];
    ToolFindings findings = {0};
    log_read(ctx->arena, job->log, job->succeeded, &findings);
    if (findings.failed)
      restrict_part(ctx, build, *part,
                    str_format(ctx->arena, "ptxas failed: %s", findings_cause(&findings)));
    else if ((*part)->result.is_whole && bank_of(ctx, job->output).offsets.count)
      restrict_part(ctx, build, *part, "it has constant data of its own");
  }
}

static bool names_inlined_functions(const TargetBuild *build) {
  vec_each(part, &build->parts) {
    if (has_line_names((*part)->result.text)) return true;
  }
  return false;
}

static bool assemble(Context *ctx, PartCompiler *compiler, const TargetBuilds *builds) {
  TargetBuilds going = unhindered(ctx->arena, builds);
  PartList all = parts_of(ctx->arena, &going);
  const ToolJob **jobs = parts_assemble(ctx, compiler, &all);
  if (!jobs) return false;
  vec_each(build, &going) {
    check_machine_code(ctx, *build, jobs);
    (*build)->link = link_of(ctx->arena, *build, jobs);
    jobs += (*build)->parts.count;
    if (!(*build)->needs_round && names_inlined_functions(*build) &&
        !line_names_place(ctx, &(*build)->link))
      return false;
  }
  return true;
}

// Checks that the link's constant bank has the offsets that the sealed parts were made for. If not,
// they are made again for the offsets of this link. Their code has no bearing on the layout, so
// that settles it. A part that reads a variable which the link does not show cannot be sealed at
// all.
static void check_bank(Context *ctx, TargetBuild *build) {
  ConstantBank bank = bank_of(ctx, build->link.output);
  bool has_moved = false;
  vec_each(part, &build->parts) {
    bool is_lost = false;
    for (size_t i = 0; (*part)->result.is_whole && i < (*part)->symbols.count; i++) {
      const PartSymbol *part_symbol = &(*part)->symbols.items[i];
      if (part_symbol->original->listed->space != PTX_CONST ||
          !strings_contain(&(*part)->result.needs, part_symbol->name))
        continue;
      const uint64_t *offset = bank_offset(&bank, part_symbol->name);
      bool differs = offset && *offset != part_symbol->offset;
      has_moved |= differs;
      is_lost |= !offset || (differs && build->bank_moves >= BANK_MOVES_LIMIT);
    }
    if (is_lost) restrict_part(ctx, build, *part, "its constant data cannot be placed");
  }
  if (!has_moved) return;
  trace(ctx, "the constant data has moved, so the parts that read it are made again");
  build->bank = bank;
  build->bank_moves++;
  build->needs_round = true;
}

static bool has_sealed_part(const TargetBuild *build) {
  vec_each(part, &build->parts) {
    if ((*part)->result.is_whole) return true;
  }
  return false;
}

static void check_link(Context *ctx, TargetBuild *build) {
  const ToolFindings *findings = &build->link.findings;
  if (findings->failed && !findings_pass_a_limit(findings) && has_sealed_part(build)) {
    build->target->must_link =
        str_format(ctx->arena, "nvlink refuses whole-program code: %s", findings_cause(findings));
    build->needs_round = true;
    return;
  }
  if (!findings->failed) check_bank(ctx, build);
  if (!launches_are_kept(ctx, build->target, build->summary, &build->parts, &build->link,
                         &build->failure))
    build->needs_round = true;
}

static bool link_and_check(Context *ctx, ToolRunner *tool_runner, const TargetBuilds *builds) {
  TargetBuilds going = unhindered(ctx->arena, builds);
  NvlinkRun **links = arena_array(ctx->arena, NvlinkRun *, going.count);
  vec_each(build, &going) links[build_at] = &(*build)->link;
  if (!nvlink_run(ctx, tool_runner, links, going.count)) return false;
  vec_each(build, &going) check_link(ctx, *build);
  return true;
}

// The rounds come to an end, since each further one has one more restriction.
bool build_in_rounds(Context *ctx, ToolRunner *tool_runner, const TargetBuilds *builds) {
  PartCompiler compiler = {.tool_runner = tool_runner};
  vec_each(build, builds) (*build)->bank = bank_of(ctx, (*build)->target->plain.output);
  for (TargetBuilds open = *builds; open.count;) {
    cut_promising(ctx->arena, &open);
    if (!make_texts(ctx, &compiler, &open)) return false;
    cut_rest(ctx->arena, &open);
    if (!make_texts(ctx, &compiler, &open) || !assemble(ctx, &compiler, &open) ||
        !link_and_check(ctx, tool_runner, &open))
      return false;
    TargetBuilds again = {0};
    vec_each(build, &open) {
      if ((*build)->needs_round && !(*build)->failure) vec_push(ctx->arena, &again, *build);
    }
    open = again;
  }
  return true;
}
