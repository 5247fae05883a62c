// What cuweld remembers of the device links that it saw nvcc make. A link that it saw made from the
// very modules that are now on the line is current, with no second run of nvlink.
#pragma once
#include "format/module.h"
#include "options/link.h"

#include <time.h>

// Names a folder that holds this knowledge in place of the cache, for the length of one nvcc.
#define SEEN_FOLDER_VARIABLE "CUWELD_SEEN_FOLDER"
// Set for an nvcc whose line has something that cuweld does not take.
#define SEEN_BEYOND_VARIABLE "CUWELD_SEEN_BEYOND"

// For a run of nvlink that began at `start` and wrote the file `cubin`. `inputs` are its files,
// -LFOLDER and -lNAME. Reports nothing.
void seen_remember(Context *ctx, const LinkOptions *options, const Strings *inputs,
                   const char *cubin, struct timespec start);

typedef struct Seen {
  bool was_seen;   // Each of the image's cubins
  bool is_current; // From these very modules
  bool took_loose; // Loose device code too, of which LTO leaves no trace in the image
  bool is_beyond;  // Its line had something that cuweld could not give a new link
} Seen;

Seen seen_recall(Context *ctx, const LinkOptions *options, const Fatbin *image,
                 const Modules *modules);
