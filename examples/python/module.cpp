#include <Python.h>

#include "collatz.h"

static PyObject *fill(PyObject *, PyObject *arguments) {
  Py_buffer steps;
  if (!PyArg_ParseTuple(arguments, "w*", &steps)) return nullptr;
  const char *error = count_steps(static_cast<unsigned *>(steps.buf), steps.len / sizeof(unsigned));
  PyBuffer_Release(&steps);
  if (error) return PyErr_Format(PyExc_RuntimeError, "CUDA failed: %s", error);
  Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    {"fill", fill, METH_VARARGS, "Fills an array('I') with the Collatz step counts of 1, 2, ..."},
    {},
};

static PyModuleDef module = {
    PyModuleDef_HEAD_INIT, "collatz", nullptr, 0, methods, nullptr, nullptr, nullptr, nullptr};

PyMODINIT_FUNC PyInit_collatz() { return PyModule_Create(&module); }
