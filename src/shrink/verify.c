// Checks a written file before it gets its name. The file is surveyed afresh, as any other would
// be, and compared with the one that it was made from.
#include "shrink/private.h"

#include <string.h>

enum { CHUNK_SIZE = 4 << 20 };

// A kept entry in the old file and in the new one.
typedef struct EntryPair {
  const FatbinEntry *old, *new;
  const char *name;
  bool is_same;
} EntryPair;

typedef struct Verifier {
  Context *ctx;
  ResourceBudget *budget;
  VEC(EntryPair) pairs;
} Verifier;

bool verify_failed(Context *ctx, const char *name, const char *what) {
  report_fix(ctx,
             report(ctx, SEVERITY_ERROR, "shrink-failed",
                    "%s is not shrunk, since the result failed its check: %s", name, what),
             "use the file as it is. Unless it is damaged, this is a fault in cuweld");
  return false;
}

static bool is_same(Span old, Span new) {
  bool same = old.size == new.size;
  for (size_t at = 0; same && at < old.size; at += CHUNK_SIZE) {
    size_t size = old.size - at < CHUNK_SIZE ? old.size - at : CHUNK_SIZE;
    same = !memcmp(old.data + at, new.data + at, size);
    file_release(span_of(old.data + at, size));
    file_release(span_of(new.data + at, size));
  }
  return same;
}

// Checks, on any thread, that an entry holds the same code in both files.
static void compare_pair(void *data, size_t index) {
  Verifier *verifier = data;
  EntryPair *pair = &verifier->pairs.items[index];
  if (!pair->old->repacked.bytes.data) {
    pair->is_same = is_same(pair->old->whole, pair->new->whole);
    return;
  }
  uint64_t memory = stream_memory(pair->old) + stream_memory(pair->new);
  budget_take(verifier->budget, memory);
  CodeStream old = stream_open(pair->old), new = stream_open(pair->new);
  Span chunk;
  do {
    chunk = stream_next(&old);
    pair->is_same = span_equal(chunk, stream_next(&new)) && !old.failed && !new.failed;
  } while (pair->is_same && chunk.size);
  stream_close(&old);
  stream_close(&new);
  budget_return(verifier->budget, memory);
}

static bool has_same_label(const FatbinEntry *old, const FatbinEntry *new) {
  return old->kind == new->kind &&arch_equal(old->arch, new->arch) && old->major == new->major &&
         old->minor == new->minor && old->debug == new->debug &&
         old->size == new->size &&str_equal(old->source, new->source) &&
         str_equal(old->options, new->options);
}

// Returns whether two mentions are the pointer of the same wrapper. They are compared by what
// shrinking does not change: the address, or in an object the section's index and the offset.
static bool is_same_wrapper(const FatbinSurvey *old, const FatbinMention *before,
                            const FatbinSurvey *new, const FatbinMention *after) {
  return before->word - before->home->data.data == after->word - after->home->data.data &&
         before->home->header.sh_addr == after->home->header.sh_addr &&
         (!old->is_object ||
          before->home - old->elf.sections.items == after->home - new->elf.sections.items);
}

static uint64_t address_of(const FatbinSection *holder, const FoundFatbin *found) {
  return holder->section->header.sh_addr +
         (uint64_t)(found->fatbin.bytes.data - holder->section->data.data);
}

// Compares the fatbins of one section, and queues their entries for compare_pair. Like the other
// check_ functions here, it returns what is wrong, or NULL.
static const char *check_fatbins(Verifier *verifier, const FatbinSurvey *old,
                                 const FatbinSection *holder, const FatbinSurvey *new,
                                 const FatbinSection *now) {
  if (holder->fatbins.count != now->fatbins.count) return "a fatbin is missing";
  vec_each(found, &holder->fatbins) {
    const FoundFatbin *written = &now->fatbins.items[found_at];
    if (found->is_pinned && address_of(holder, found) != address_of(now, written))
      return "a fatbin that had to stay has moved";
    if (found->wrappers.count != written->wrappers.count) return "a wrapper has lost its fatbin";
    vec_each(wrapper, &found->wrappers) {
      if (!is_same_wrapper(old, wrapper, new, &written->wrappers.items[wrapper_at]))
        return "a wrapper names another fatbin";
    }
    if (found->reason && !is_same(found->fatbin.bytes, written->fatbin.bytes))
      return "a fatbin that had to stay has changed";
    if (!span_equal(found->mark, written->mark)) return "a mark is missing";
    if (found->kept.count != written->fatbin.entries.count) return "an entry is missing";
    vec_each(entry, &found->kept) {
      const FatbinEntry *other = &written->fatbin.entries.items[entry_at];
      if (!has_same_label(entry, other)) return "an entry's header has changed";
      if (!found->reason)
        vec_push(verifier->ctx->arena, &verifier->pairs,
                 (EntryPair){entry, other, .name = old->elf.name});
    }
  }
  return NULL;
}

static bool is_patched(const Rewrite *rewrite, Span bytes) {
  vec_each(patch, &rewrite->patches) {
    if (lies_in(patch->place, bytes)) return true;
  }
  return false;
}

// Returns whether a segment loads the section at its address, so that the loader sees the same
// bytes that the survey saw.
static bool is_loaded(const Segments *segments, const Elf64_Shdr *section) {
  vec_each(segment, segments) {
    uint64_t depth = section->sh_addr - segment->p_vaddr;
    if (segment->p_type == PT_LOAD && depth < segment->p_filesz &&
        section->sh_size <= segment->p_filesz - depth &&
        section->sh_offset == segment->p_offset + depth &&
        (segment->p_align < 2 || (segment->p_vaddr - segment->p_offset) % segment->p_align == 0))
      return true;
  }
  return false;
}

// Checks that every section is where the rewrite says, at its old address unless it was to move,
// and with its old bytes unless it was patched.
static const char *check_sections(Arena *arena, const RewrittenFile *file,
                                  const FatbinSurvey *new) {
  const FatbinSurvey *old = file->survey;
  Segments before = segments_read(arena, &old->elf), after = segments_read(arena, &new->elf);
  if (old->elf.sections.count != new->elf.sections.count) return "a section is missing";
  vec_each(section, &old->elf.sections) {
    if (!section->data.size) continue;
    const FatbinSection *holder = survey_section(old, section);
    Span bytes = holder ? holder->window : section->data;
    uint64_t offset = rewrite_offset(file->rewrite, bytes.data);
    const ElfSection *written = &new->elf.sections.items[section_at];
    for (size_t i = 0; i < new->elf.sections.count &&
                       (written->header.sh_offset != offset || !written->data.size);
         i++)
      written = &new->elf.sections.items[i];
    if (written->header.sh_offset != offset || written->data.size != bytes.size ||
        !str_equal(written->name, section->name))
      return "a section is missing";
    if (!holder && !rewrite_move_of(file->rewrite, bytes.data) &&
        written->header.sh_addr != section->header.sh_addr)
      return "a section has moved";
    if (is_loaded(&before, &section->header) && !is_loaded(&after, &written->header))
      return "a section is not loaded";
    if (!holder && !is_same(bytes, written->data) && !is_patched(file->rewrite, bytes))
      return "a section has changed";
  }
  return NULL;
}

static const char *check_file(Verifier *verifier, const RewrittenFile *file) {
  Context *quiet = context_aside(verifier->ctx);
  FatbinSurvey *new = arena_new(quiet->arena, FatbinSurvey);
  const FatbinSurvey *old = file->survey;
  if (!survey_read(quiet, old->elf.name, file->bytes, new))
    return (*vec_last(&quiet->diagnostics))->message;
  if (old->fatbin_sections.count != new->fatbin_sections.count)
    return "a section of device code is missing";
  const char *fault = check_sections(quiet->arena, file, new);
  for (size_t i = 0; !fault && i < old->fatbin_sections.count; i++)
    fault = check_fatbins(verifier, old, &old->fatbin_sections.items[i], new,
                          &new->fatbin_sections.items[i]);
  file_release(old->elf.bytes);
  return fault;
}

bool verify_files(Context *ctx, ResourceBudget *budget, const RewrittenFiles *files) {
  Verifier verifier = {ctx, .budget = budget};
  vec_each(file, files) {
    const char *fault = check_file(&verifier, file);
    if (fault) return verify_failed(ctx, file->survey->elf.name, fault);
  }
  if (!parallel_each(ctx, "checking", verifier.pairs.count, compare_pair, &verifier)) return false;
  vec_each(pair, &verifier.pairs) {
    if (!pair->is_same) return verify_failed(ctx, pair->name, "device code unpacks to other bytes");
  }
  return true;
}
