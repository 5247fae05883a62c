// Nothing in a device link of nvcc's tells which versions of its modules it was made from: a
// module's id survives edits, and linking changes its code. But nvlink gives the same code for the
// same inputs. So such a link is checked by making it again and comparing the two.
#pragma once
#include "device/toolbox.h"

// The host object that a module is in.
typedef struct ModuleHolder {
  Span bytes;
  bool holds_more; // Other modules too, or a device link
} ModuleHolder;

typedef struct RecheckRequest {
  const Fatbin *image;
  Modules modules;            // In the order in which the link took them
  VEC(ModuleHolder) objects;  // One for each, or none if a module is in no object on the line
  const LinkOptions *options; // As far as the link records them
  const char *device_runtime; // The line's libcudadevrt.a, or NULL
  const Toolbox *toolbox;     // Where to look first for the link's toolkit
} RecheckRequest;

typedef enum Likeness {
  LIKENESS_SAME,
  LIKENESS_OTHER_CODE,
  LIKENESS_FAILS,      // The modules no longer link
  LIKENESS_NO_TOOLKIT, // The nvlink that made the image is not here, and another gives other code
} Likeness;

typedef struct Recheck {
  Likeness likeness;
  Strings undefined; // The symbols for want of which they do not link
} Recheck;

// Reports nothing.
Recheck recheck_image(Context *job, const RecheckRequest *request);
