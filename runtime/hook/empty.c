// A shared library with nothing in it, written out as data. Programs for another processor load it
// in the hook's place, since their dynamic linker would complain of a preloaded file that it cannot
// load. The build defines BITS and MACHINE, and copies the section .library out as the library's
// file.
#include <elf.h>
#include <stddef.h>

#ifndef BITS
#define BITS 32
#define MACHINE EM_386
#endif
#define JOIN(a, b, c) a##b##c
#define SIZED(a, bits, c) JOIN(a, bits, c)

typedef struct Library {
  SIZED(Elf, BITS, _Ehdr) header;
  SIZED(Elf, BITS, _Phdr) segments[3];
  SIZED(Elf, BITS, _Dyn) dynamic[3];
  SIZED(Elf, BITS, _Sym) no_symbol;
} Library;

__attribute__((section(".library"), used)) static const Library library = {
    .header = {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, SIZED(ELFCLASS, BITS, ), ELFDATA2LSB,
                EV_CURRENT},
               ET_DYN,
               MACHINE,
               EV_CURRENT,
               .e_phoff = offsetof(Library, segments),
               .e_ehsize = sizeof library.header,
               .e_phentsize = sizeof library.segments[0],
               .e_phnum = 3},
    .segments = {{PT_LOAD, .p_flags = PF_R | PF_W, .p_filesz = sizeof library,
                  .p_memsz = sizeof library, .p_align = 1 << 16},
                 {PT_DYNAMIC, .p_flags = PF_R | PF_W, .p_offset = offsetof(Library, dynamic),
                  .p_vaddr = offsetof(Library, dynamic), .p_filesz = sizeof library.dynamic,
                  .p_memsz = sizeof library.dynamic},
                 {PT_GNU_STACK, .p_flags = PF_R | PF_W}},
    .dynamic = {{DT_SYMTAB, {offsetof(Library, no_symbol)}},
                {DT_STRTAB, {offsetof(Library, no_symbol)}}},
};
