// What `cuweld tune` and the two libraries that it loads into a command agree on. The timer
// measures the command's kernels, and the redirector makes it use copies of its files.
#pragma once

// Both libraries lie in this folder of libexec.
#define TUNE_FOLDER "cuweld-tune"
#define TIMER_FILE "timer.so"
#define REDIRECT_FILE "redirect.so"

// The environment variables that give the timer the path of CUPTI, and the folder in which each
// timed process writes a file of its own.
#define CUPTI_VARIABLE "CUWELD_CUPTI"
#define TIMES_VARIABLE "CUWELD_TIMES"
// Each line of such a file starts with one of these letters and a space.
enum {
  // A kernel's line has the device's ordinal, the number of launches, their nanoseconds, the
  // largest hash of any launch's grid and block sizes, and the kernel's name.
  TIMES_KERNEL = 'K',
  TIMES_FILE = 'F',  // The path of a program or library that the process has mapped
  TIMES_FAULT = 'E', // Why the launches cannot be timed
};

// The environment variable that gives the redirector the path of a list. The list has a file's
// path, then its copy's, and so on. A NUL ends each path.
#define COPIES_VARIABLE "CUWELD_COPIES"
