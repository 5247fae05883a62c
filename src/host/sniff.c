// Tells quickly whether a file has CUDA code. Every link under cuweld pays for this, so it reads a
// few small pieces of each object and maps nothing. The names of the sections are enough: nvcc
// gives each of its objects a .nvFatBinSegment, and clang gives each that or its offload section.
#include "host/private.h"

#include <ar.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HEAD_SIZE = 1024, LONGEST_PTX_COMMENT = 1 << 16 };

// The range of an open file that is being looked at: all of it, or one member of an archive.
typedef struct FileRange {
  Buffer *scratch;
  int fd;
  uint64_t start, size;
} FileRange;

// Reads up to `size` bytes at `offset`. They are valid only until the next call.
static Span piece(const FileRange *source, uint64_t offset, uint64_t size) {
  Buffer *scratch = source->scratch;
  if (offset >= source->size) return (Span){0};
  if (size > source->size - offset) size = source->size - offset;
  scratch->data = vec_reserve(scratch->arena, scratch->data, 1, 0, &scratch->capacity, size);
  ssize_t got = pread(source->fd, scratch->data, size, (off_t)(source->start + offset));
  return span_of(scratch->data, got > 0 ? (size_t)got : 0);
}

static void read_piece(const FileRange *source, uint64_t offset, void *value, size_t size) {
  Reader reader = reader_at(piece(source, offset, size), 0);
  read_into(&reader, value, size);
}

// Under -flto an object has no sections for its device code yet, so its bytes are searched for the
// symbols that such code brings.
static bool mentions_registration(const FileRange *source) {
  Span text = piece(source, 0, source->size);
  return span_contains(text, "__cudaRegister") || span_contains(text, OFFLOAD_VARIABLE);
}

// Returns true for the object that clang-linker-wrapper makes, which refers to the start of all the
// link's rows of kernels and variables. `clang -r` makes a like object, but gives its own rows a
// longer name, so the NUL is part of the match.
static bool reads_all_offload_rows(const FileRange *source) {
  static const char older[] = "__start_cuda_offloading_entries",
                    newer[] = "__start_llvm_offload_entries";
  Span text = piece(source, 0, source->size);
  return text.size && (memmem(text.data, text.size, older, sizeof older) ||
                       memmem(text.data, text.size, newer, sizeof newer));
}

static Span section_names(const FileRange *source, const Elf64_Ehdr *header) {
  Elf64_Shdr names;
  uint64_t index = header->e_shstrndx;
  if (index == SHN_XINDEX) {
    read_piece(source, header->e_shoff, &names, sizeof names);
    index = names.sh_link;
  }
  read_piece(source, header->e_shoff + index * sizeof names, &names, sizeof names);
  return piece(source, names.sh_offset, names.sh_size);
}

static void sniff_object(const FileRange *source, const Elf64_Ehdr *header, FileProbe *sniff) {
  Span text = section_names(source, header);
  bool has_lto = span_contains(text, ".gnu.lto_.symtab"),
       has_offload = span_contains(text, "offload");
  sniff->has_cuda = span_contains(text, ".nvFatBinSegment") ||
                    (has_offload && span_contains(text, OFFLOAD_SECTION)) ||
                    (has_lto && mentions_registration(source));
  sniff->is_offload_link = has_offload && reads_all_offload_rows(source);
}

static bool shared_has_record(const FileRange *source, const Elf64_Ehdr *header) {
  Span table = piece(source, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr));
  Reader reader =
      reader_at(span_of(arena_copy(source->scratch->arena, table.data, table.size), table.size), 0);
  while (reader_left(&reader)) {
    Elf64_Phdr segment;
    read_into(&reader, &segment, sizeof segment);
    if (segment.p_type == PT_NOTE &&
        notes_hold_record(piece(source, segment.p_offset, segment.p_filesz)))
      return true;
  }
  return false;
}

static FileProbe sniff_plain(const FileRange *source, Span head) {
  FileProbe sniff = {file_kind(head), .machine = machine_of(head)};
  Elf64_Ehdr header;
  elf_header(head, &header);
  if (sniff.kind == FILE_OBJECT) sniff_object(source, &header, &sniff);
  if (sniff.kind == FILE_SHARED || sniff.kind == FILE_PROGRAM)
    sniff.has_cuda = shared_has_record(source, &header);
  if (sniff.kind == FILE_SHARED)
    sniff.has_modules = span_contains(section_names(source, &header), "__nv_relfatbin");
  if (sniff.kind == FILE_BITCODE) sniff.has_cuda = mentions_registration(source);
  return sniff;
}

static void sniff_members(const FileRange *archive, bool only_first, FileProbe *sniff) {
  struct ar_hdr header;
  for (uint64_t at = SARMAG; !sniff->has_cuda;) {
    Reader reader = reader_at(piece(archive, at, sizeof header + sizeof(Elf64_Ehdr)), 0);
    read_into(&reader, &header, sizeof header);
    if (reader.failed) return;
    header.ar_fmag[0] = 0;
    FileRange member = {archive->scratch, archive->fd, at + sizeof header,
                        strtoull(header.ar_size, NULL, 10)};
    if (member.size > archive->size - member.start) return;
    Span head = read_bytes(&reader, reader_left(&reader));
    at = member.start + member.size + (member.size & 1);
    uint64_t name = memcmp(header.ar_name, "#1/", 3) ? 0 : strtoull(header.ar_name + 3, NULL, 10);
    if (name && name <= member.size) {
      member.start += name;
      member.size -= name;
      head = piece(&member, 0, sizeof(Elf64_Ehdr));
    }
    FileProbe inner = sniff_plain(&member, head);
    sniff->has_cuda = inner.has_cuda;
    if (!sniff->machine) sniff->machine = inner.machine;
    if (inner.kind == FILE_FOREIGN_ELF || (only_first && inner.kind == FILE_OBJECT)) return;
  }
}

// Returns true for an archive of the system's whose index shows no sign of CUDA, so that its
// members need not be read. A static link names thousands of those. The index shows every -dc
// member and nearly every other CUDA member. For the rare one that it misses, cuweld would only
// have added libraries that the line lacks.
static bool is_plain_system_archive(const FileRange *archive, const char *path) {
  struct ar_hdr header;
  if (!str_starts(path, "/usr/lib/") && !str_starts(path, "/lib/")) return false;
  read_piece(archive, SARMAG, &header, sizeof header);
  header.ar_fmag[0] = 0;
  if (memcmp(header.ar_name, "/ ", 2) != 0) return false;
  Span index = piece(archive, SARMAG + sizeof header, strtoull(header.ar_size, NULL, 10));
  return !span_contains(index, "fatbinwrap") && !span_contains(index, "cuda") &&
         !span_contains(index, "__device_stub") && !span_contains(index, "offloading.entry") &&
         !str_starts(path_base(path), "libcu");
}

static bool sniff_at_depth(Buffer *scratch, const char *path, FileProbe *sniff, unsigned depth);

static void sniff_thin_members(const FileRange *source, const char *path, FileProbe *sniff,
                               unsigned depth) {
  // The real link reports a damaged archive, so the errors that are found here are dropped.
  Arena arena = {.on_exhausted = source->scratch->arena->on_exhausted};
  Context quiet = {.arena = &arena};
  Span text = piece(source, 0, source->size);
  Archive archive;
  ArchiveMember member;
  bool ok = archive_read(&quiet, path, span_of(arena_copy(&arena, text.data, text.size), text.size),
                         &archive);
  for (uint64_t at = archive.first; ok && at < text.size && !sniff->has_cuda; at = member.next) {
    FileProbe inner;
    ok = archive_member(&quiet, &archive, at, &member);
    if (!ok ||
        !sniff_at_depth(source->scratch, path_join(&arena, path_folder(&arena, path), member.name),
                        &inner, depth + 1))
      continue;
    sniff->has_cuda = inner.has_cuda;
    if (!sniff->machine) sniff->machine = inner.machine;
  }
  arena_free(&arena);
}

static bool sniff_at_depth(Buffer *scratch, const char *path, FileProbe *sniff, unsigned depth) {
  struct stat status;
  *sniff = (FileProbe){0};
  if (stat(path, &status) != 0) return false;
  if (!S_ISREG(status.st_mode)) return true; // Even opening a pipe would disturb its writer
  FileRange source = {scratch, open(path, O_RDONLY | O_CLOEXEC), 0, (uint64_t)status.st_size};
  if (source.fd < 0) return false;
  Span head = piece(&source, 0, HEAD_SIZE);
  bool thin = span_starts(head, "!<thin>");
  *sniff = sniff_plain(&source, head);
  if (sniff->kind == FILE_OTHER) sniff->kind = file_kind(piece(&source, 0, LONGEST_PTX_COMMENT));
  if (sniff->kind == FILE_ARCHIVE && !thin)
    sniff_members(&source, is_plain_system_archive(&source, path), sniff);
  if (sniff->kind == FILE_ARCHIVE && thin && !depth)
    sniff_thin_members(&source, path, sniff, depth);
  sniff->has_cuda |= file_kind_is_device_code(sniff->kind);
  close(source.fd);
  return true;
}

bool sniff_file(Buffer *scratch, const char *path, FileProbe *sniff) {
  return sniff_at_depth(scratch, path, sniff, 0);
}
