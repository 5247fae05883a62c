#!/usr/bin/env bash
. "$(dirname "$0")/../support/lib.sh"

mkdir -p src/{base,plan,cli,annex} runtime
printf '#include "plan/plan.h"\nvoid f(void) { exit(1); }\n' >src/cli/main.c
printf '#include "format/elf.h"\n// exit(1)\nchar *s = "puts(\\"", c = '\''"'\''; int n = snprintf(s);\n' >src/plan/good.c
succeeds "$root/scripts/check-rooms" .

printf '#include "plan/plan.h"\n#include <host/line.h>\n#include "base/../cli/cli.h"\n' >src/base/up.h
printf 'void f(void) {\n  fputs("", stderr);\nexit(1);\n  printf("x");\n}\n' >src/plan/loud.c
echo '#include "format/elf.h"' | tee src/annex/new.c >runtime/register.c
fails "$root/scripts/check-rooms" .
says src/base/up.h:{1,2,3}': base may not' src/plan/loud.c:{2,3,4}': only src/cli' src/annex/new.c runtime/register.c
says_not good.c main.c

printf '#include "plan/b.h"\ntypedef struct Unit {\n} Unit;\n' >src/plan/a.h
echo '#include "plan/a.h"' >src/plan/b.c
echo 'typedef VEC(int) Unit;' >src/cli/c.h
fails "$root/scripts/check-rooms" .
says src/plan/{a,b}': its imports go round' 'Unit: two headers'
