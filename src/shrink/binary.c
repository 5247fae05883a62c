// Shrinks a program, a shared library, an object or an archive. shrink_for lists the steps. A *host
// file* is one ELF file: the input itself, or one member of an archive.
#include "shrink/private.h"

#include "package/package.h"

#include <ar.h>
#include <inttypes.h>
#include <stdio.h>

// One host file of the input, and the changes to it for the output that is being made.
typedef struct SurveyedFile {
  FatbinSurvey survey;
  uint64_t header; // The offset of an archive member's header, or 0 if it is the input itself
  Rewrite rewrite;
} SurveyedFile;

typedef struct BinaryInput {
  Context *ctx;
  ShrinkJob *job; // The job of the output that is being made
  Map packed;     // The entries that were packed for earlier outputs: see pack_entries
  const char *name;
  Span bytes;
  bool is_archive;
  Archive archive;
  VEC(SurveyedFile *) hosts;
  Surveys surveys;
  Strings left; // What may hold device code and is not changed, as in ShrinkResult
} BinaryInput;

bool contents_can_shrink(Context *ctx, Span bytes) {
  FileKind kind = file_kind(bytes);
  return (kind == FILE_OBJECT || kind == FILE_SHARED || kind == FILE_PROGRAM ||
          kind == FILE_ARCHIVE) &&
         has_fatbin_magic(ctx, bytes);
}

// Says why a file that is not shrunk may hold device code all the same, or returns NULL.
static const char *why_left(Context *ctx, Span bytes) {
  const char *format = NULL;
  FileKind kind = file_kind(bytes);
  if (packed_kind(bytes, &format)) return str_format(ctx->arena, "is packed, as %s", format);
  if (span_starts(bytes, ARMAG "debian-binary")) return "is a Debian package";
  if (!may_hold_device_code(ctx, bytes)) return NULL;
  if (file_kind_is_device_code(kind)) return "is device code for a program to load";
  if (kind == FILE_FOREIGN_ELF)
    return str_format(ctx->arena, "is for %s, a processor that cuweld does not know",
                      machine_name(ctx->arena, machine_of(bytes)));
  return kind == FILE_OTHER ? "has device code, and is no program or library for Linux"
                            : "may have device code that is not in CUDA's sections";
}

void contents_note_left(Context *ctx, const char *name, Span bytes, Strings *left) {
  const char *why = why_left(ctx, bytes);
  if (why) vec_push(ctx->arena, left, str_format(ctx->arena, "%s %s", name, why));
}

// Surveys the input or one of its members. A file that is of no kind to shrink is only noted.
static bool add_host(BinaryInput *binary, const char *name, Span bytes, uint64_t header) {
  Context *ctx = binary->ctx;
  FileKind kind = file_kind(bytes);
  if (kind == FILE_FOREIGN_ELF && bytes.size < sizeof(Elf64_Ehdr) && !header)
    return report_damage(ctx, name, bytes.size, "no whole ELF header");
  if (kind != FILE_OBJECT && (header || (kind != FILE_SHARED && kind != FILE_PROGRAM))) {
    contents_note_left(ctx, name, bytes, &binary->left);
    return true;
  }
  SurveyedFile *host = arena_new(ctx->arena, SurveyedFile);
  host->header = header;
  if (!survey_read(ctx, name, bytes, &host->survey)) return false;
  if (!host->survey.fatbin_sections.count && !host->survey.elsewhere)
    contents_note_left(ctx, name, bytes, &binary->left);
  vec_push(ctx->arena, &binary->hosts, host);
  vec_push(ctx->arena, &binary->surveys, &host->survey);
  return true;
}

// Gives up on a whole archive, which is then copied. That is no error, so this returns true.
static bool leave_archive(BinaryInput *binary, const char *why) {
  binary->hosts.count = binary->surveys.count = 0;
  vec_push(binary->ctx->arena, &binary->left,
           str_format(binary->ctx->arena, "%s is left as it is: %s", binary->name, why));
  return true;
}

static bool read_hosts(BinaryInput *binary) {
  Context *ctx = binary->ctx;
  Archive *archive = &binary->archive;
  if (!binary->is_archive) return add_host(binary, binary->name, binary->bytes, 0);
  if (!archive_read(ctx, binary->name, binary->bytes, archive)) return false;
  if (archive->thin)
    return leave_archive(binary, "it is a thin archive, so its members are the files to shrink");
  ArchiveMember member;
  for (uint64_t at = archive->first; at < archive->bytes.size; at = member.next) {
    if (!archive_member(ctx, archive, at, &member)) return false;
    if (str_starts(member.name, "__.SYMDEF")) return leave_archive(binary, "it has BSD's index");
    if (!add_host(binary, archive_member_title(ctx->arena, archive, &member), member.bytes, at))
      return false;
  }
  return true;
}

static bool runs_on(const FatbinEntries *entries, unsigned gpu) {
  vec_each(entry, entries) {
    if (entry_runs_on(entry, gpu)) return true;
  }
  return false;
}

// Notes in the job which of its GPUs the file has code for, and fails if a fatbin that ran on one
// of them no longer would. A module that has lost its code is exempt, because it relies on the
// linked images, which are checked in their turn.
static bool check_gpus(BinaryInput *binary, const FatbinSurvey *survey) {
  Context *ctx = binary->ctx;
  ShrinkJob *job = binary->job;
  each_fatbin(holder, found, survey) vec_each(gpu, &job->options->gpus) {
    const GpuAlias *alias = gpu_alias(gpu->number);
    job->has_choice |= !found->reason;
    vec_each(entry, &found->kept)
      job->keeps_ptx |= entry->kind == CODE_PTX && entry->arch.suffix != 'a';
    job->is_served[gpu_at] |= alias && !found->is_pinned && runs_on(&found->kept, alias->other);
    job->drops_code |= found->kept.count < found->fatbin.entries.count;
    if (!runs_on(&found->fatbin.entries, gpu->number)) continue;
    job->is_served[gpu_at] |= !found->is_pinned;
    if (!found->loses_code && !runs_on(&found->kept, gpu->number))
      return verify_failed(ctx, survey->elf.name,
                           arch_name(ctx->arena, "a kernel would no longer run on sm_", *gpu));
  }
  return true;
}

// Returns whether the driver can still link an image for the GPU, from what the linked modules
// keep.
static bool modules_run_on(const BinaryInput *binary, unsigned gpu) {
  bool has_module = false;
  vec_each(survey, &binary->surveys) each_fatbin(holder, found, *survey) {
      if (found->is_in_image && !runs_on(&found->kept, gpu)) return false;
      has_module |= found->is_in_image;
    }
  return has_module;
}

// +PTX promises the GPUs after the one that it follows, but a fatbin's PTX may be too new for some
// of them: NVIDIA's libraries have PTX for their newest GPU only. This notes the GPUs that are lost
// so.
static void note_later_lost(const BinaryInput *binary, const FatbinSurvey *survey) {
  ShrinkJob *job = binary->job;
  each_fatbin(holder, found, survey) vec_each(entry, &found->fatbin.entries) {
    Arch later = {entry->arch.number, 0};
    vec_each(gpu, &job->options->with_ptx) {
      if (later.number > gpu->number && !found->is_in_image &&
          !runs_on(&found->kept, later.number) &&
          !(found->is_linked && modules_run_on(binary, later.number)))
        arches_add(job->results, &job->later_lost, later);
    }
  }
}

static void report_left(const BinaryInput *binary, LeftAloneReason reason, uint64_t size) {
  static const char *const causes[] = {
      [REASON_NAMED] =
          "it is not reached through CUDA's wrappers alone, so the file's own code may read it",
      [REASON_UNKNOWN] =
          "its fatbin has a kind of entry, a flag or a version that cuweld does not know",
      [REASON_TILE] = "its fatbin has Tile IR, which cuweld does not take apart",
      [REASON_RECORDED] =
          "these are modules that cuweld linked, and later links and loads need them whole",
      [REASON_ELSEWHERE] = "it lies among the file's data, where the file's own code reads it",
  };
  Context *ctx = binary->ctx;
  Diagnostic *note =
      report(ctx, SEVERITY_NOTE, "left-as-it-is",
             "%s: %" PRIu64 " bytes of device code are left as they are", binary->name, size);
  report_detail(ctx, note, "%s", causes[reason]);
  if (reason == REASON_RECORDED && !binary->job->options->is_final)
    report_fix(ctx, note, "if no other file will use its device code, add --final");
}

// Adds the sizes of the device code to the job's result, with a note for each reason that some of
// it was left as it is.
static void count_sizes(const BinaryInput *binary) {
  ShrinkResult *shrunk = binary->job->shrunk;
  uint64_t left[REASON_COUNT] = {0};
  vec_each(each, &binary->surveys) {
    const FatbinSurvey *survey = *each;
    left[REASON_ELSEWHERE] += survey->elsewhere;
    each_fatbin(holder, found, survey) {
      shrunk->code_before += fatbin_extent(&found->fatbin);
      shrunk->code_after += found->size;
      left[found->reason] += found->fatbin.bytes.size;
    }
  }
  shrunk->code_before += left[REASON_ELSEWHERE];
  shrunk->code_after += left[REASON_ELSEWHERE];
  for (LeftAloneReason reason = REASON_NONE + 1; reason < REASON_COUNT; reason++)
    if (left[reason]) report_left(binary, reason, left[reason]);
}

// Writes an archive member's new size, which is `cut` bytes less, into its header.
static void resize_member(Rewrite *whole, const SurveyedFile *host, uint64_t cut) {
  struct ar_hdr header;
  Span old = host->rewrite.source;
  const uint8_t *place = whole->source.data + host->header;
  char digits[32];
  // In a BSD archive, the member's name counts towards its size.
  snprintf(digits, sizeof digits, "%-10" PRIu64,
           (uint64_t)(end_of(old) - place) - sizeof header - cut);
  rewrite_set(whole, place + offsetof(struct ar_hdr, ar_size), digits, sizeof header.ar_size);
}

// Updates the archive's symbol indexes, which hold the members' offsets in big-endian form. Every
// index comes before the first member.
static bool mend_indexes(const BinaryInput *binary, Rewrite *whole) {
  const Archive *archive = &binary->archive;
  ArchiveMember table;
  for (uint64_t at = SARMAG; at < archive->first; at = table.next) {
    if (!archive_member(binary->ctx, archive, at, &table)) return false;
    size_t width = str_equal(table.name, "/") ? 4 : str_equal(table.name, "/SYM64/") ? 8 : 0;
    Buffer offsets = {.arena = whole->arena};
    uint64_t member = 0, offset = 0;
    if (!width || table.bytes.size / width <= archive->symbols.count) continue;
    vec_each(symbol, &archive->symbols) {
      if (symbol->member != member)
        offset = rewrite_offset(whole, archive->bytes.data + (member = symbol->member));
      for (size_t byte = width; byte--;) *buffer_grow(&offsets, 1) = (uint8_t)(offset >> 8 * byte);
    }
    vec_push(whole->arena, &whole->patches,
             (Patch){table.bytes.data + width, buffer_span(&offsets)});
  }
  return true;
}

// Makes one rewrite of the whole archive. The rewrite of an object has no moved ranges, so those of
// the members can simply be put together.
static bool rewrite_archive(const BinaryInput *binary, Rewrite *whole) {
  Arena *arena = binary->ctx->arena;
  *whole = (Rewrite){arena, .source = binary->bytes};
  vec_each(host, &binary->hosts) {
    const Rewrite *own = &(*host)->rewrite;
    vec_each(blank, &own->blanks) vec_push(arena, &whole->blanks, *blank);
    vec_each(cut, &own->cuts) vec_push(arena, &whole->cuts, *cut);
    vec_each(patch, &own->patches) vec_push(arena, &whole->patches, *patch);
    if (own->cuts.count) resize_member(whole, *host, own->source.size - rewrite_size(own));
  }
  return mend_indexes(binary, whole);
}

// Finds each changed member in the written archive, for verify_files. It also checks that the
// members are the same, and that the index names the same member for each symbol.
static bool find_members(const BinaryInput *binary, Span bytes, RewrittenFiles *files) {
  Context *ctx = binary->ctx;
  const Archive *old = &binary->archive;
  Archive new;
  ArchiveMember before, after;
  Map partners = {0};
  size_t next = 0;
  if (!archive_read(ctx, binary->name, bytes, &new)) return false;
  for (uint64_t at = old->first, now = new.first; at < old->bytes.size;
       at = before.next, now = after.next) {
    if (!archive_member(ctx, old, at, &before) || !archive_member(ctx, &new, now, &after))
      return false;
    if (!str_equal(before.name, after.name))
      return verify_failed(ctx, binary->name, "a member is missing");
    map_add(ctx->arena, &partners, str_format(ctx->arena, "%" PRIu64 " %" PRIu64, at, now));
    if (next < files->count && files->items[next].survey->elf.bytes.data == before.bytes.data)
      files->items[next++].bytes = after.bytes;
  }
  vec_each(symbol, &old->symbols) {
    char pair[48] = "";
    if (symbol_at < new.symbols.count)
      snprintf(pair, sizeof pair, "%" PRIu64 " %" PRIu64, symbol->member,
               new.symbols.items[symbol_at].member);
    if (!map_has(&partners, pair))
      return verify_failed(ctx, binary->name, "the index names another member");
  }
  return true;
}

static bool write_and_verify(BinaryInput *binary, const DraftFile *draft) {
  Context *ctx = binary->ctx;
  Rewrite whole = binary->hosts.items[0]->rewrite;
  Span bytes;
  if ((binary->is_archive && !rewrite_archive(binary, &whole)) ||
      !rewrite_write(ctx, &whole, draft) || !file_map(ctx, draft->path, &bytes))
    return false;
  RewrittenFiles files = {0};
  vec_each(host, &binary->hosts) {
    if (!(*host)->rewrite.blanks.count) continue;
    vec_push(ctx->arena, &files, (RewrittenFile){&(*host)->survey, &(*host)->rewrite, bytes});
    each_fatbin(holder, found, &(*host)->survey) vec_each(entry, &found->kept)
        file_release(entry->repacked.bytes);
  }
  return (!binary->is_archive || find_members(binary, bytes, &files)) &&
         verify_files(ctx, binary->job->budget, &files);
}

// Clears what the job of an earlier output has stored in the survey.
static void start_afresh(FatbinSurvey *survey) {
  each_fatbin(holder, found, survey) {
    holder->window = holder->section->data;
    found->kept = (FatbinEntries){0};
    found->mark = found->fatbin.mark ? found->fatbin.mark->bytes : (Span){0};
    found->size = 0;
  }
}

// Makes one output of the input, which has been surveyed already.
static bool shrink_for(BinaryInput *binary, ShrinkOutput *output) {
  Context *ctx = binary->ctx;
  ShrinkJob *job = binary->job = output->job;
  vec_each(survey, &binary->surveys) start_afresh(*survey);
  choose_entries(ctx, &binary->surveys, job->options);
  file_release(binary->bytes);
  if (!mark_losses(ctx, job, binary->name, &binary->surveys)) return false;
  vec_each(survey, &binary->surveys) {
    if (!check_gpus(binary, *survey)) return false;
    note_later_lost(binary, *survey);
  }
  if (!pack_entries(ctx, job, &binary->surveys, &binary->packed)) return false;
  vec_each(host, &binary->hosts) {
    (*host)->rewrite = lay_out(ctx, &(*host)->survey, job->options->is_final);
    output->changed |= (*host)->rewrite.blanks.count > 0;
    file_release((*host)->survey.elf.bytes);
  }
  count_sizes(binary);
  job_add_left(job, &binary->left);
  return !output->changed || write_and_verify(binary, output->draft);
}

bool shrink_binary(Context *ctx, const char *name, Span bytes, ShrinkOutputs *outputs) {
  BinaryInput binary = {ctx, .name = name, .bytes = bytes,
                        .is_archive = file_kind(bytes) == FILE_ARCHIVE};
  if (!read_hosts(&binary)) return false;
  vec_each(output, outputs) {
    if (!shrink_for(&binary, output)) return false;
  }
  return true;
}
