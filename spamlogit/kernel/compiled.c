/* The module. Each header has the inner loops of the Python file that defines what they compute.
 *
 * A job reads and writes only buffers that Python has made, and runs without the GIL. It checks
 * every size and index before its use, so no argument can make it leave those buffers.
 * The functions that read mail make Python's own objects, and so hold the GIL.
 */

#include "cleaning.h"
#include "hashing.h"
#include "header.h"
#include "row_block.h"
#include "sender.h"
#include "sketches.h"
#include "spacing.h"
#include "sums.h"
#include "walk.h"
#include "windows.h"

typedef const char *Job(Py_buffer *given, Index number);

static PyObject *run(Job *job, Py_buffer *given, int count, Index number) {
    const char *trouble;
    Py_BEGIN_ALLOW_THREADS
    trouble = job(given, number);
    Py_END_ALLOW_THREADS
    for (int at = 0; at < count; at++)
        PyBuffer_Release(&given[at]);
    if (trouble == NO_MEMORY)
        return PyErr_NoMemory();
    if (trouble)
        return PyErr_Format(PyExc_ValueError, "%s", trouble);
    /* Not Py_RETURN_NONE: from Python 3.12 on that takes no reference, and 3.11 needs one. */
    return Py_NewRef(Py_None);
}

static PyObject *call_clean(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Py_buffer b[5];
    Index most;
    if (!PyArg_ParseTuple(arguments, "y*y*y*nw*w*", b, b + 1, b + 2, &most, b + 3, b + 4))
        return NULL;
    return run(clean, b, 5, most);
}

/* The other jobs take only buffers: `y*` is one that is read, and `w*` one that is written. */
#define CALL(job, format)                                                                          \
    static PyObject *call_##job(PyObject *Py_UNUSED(module), PyObject *arguments) {                \
        Py_buffer b[5];                                                                            \
        if (!PyArg_ParseTuple(arguments, format, b, b + 1, b + 2, b + 3, b + 4))                   \
            return NULL;                                                                           \
        return run(job, b, (int)strlen(format) / 2, 0);                                            \
    }

CALL(features, "y*y*y*w*w*")
CALL(occurrences, "y*y*y*w*w*")
CALL(sketches, "y*y*w*")
CALL(sums, "y*y*y*w*")
CALL(renumber, "w*w*")
CALL(times, "y*y*y*w*")
CALL(transposed_times, "y*y*y*w*")
CALL(add_at, "w*y*y*")

static PyMethodDef methods[] = {
    {"clean", call_clean, METH_VARARGS, NULL},
    {"features", call_features, METH_VARARGS, NULL},
    {"occurrences", call_occurrences, METH_VARARGS, NULL},
    {"sketches", call_sketches, METH_VARARGS, NULL},
    {"sums", call_sums, METH_VARARGS, NULL},
    {"renumber", call_renumber, METH_VARARGS, NULL},
    {"times", call_times, METH_VARARGS, NULL},
    {"transposed_times", call_transposed_times, METH_VARARGS, NULL},
    {"add_at", call_add_at, METH_VARARGS, NULL},
    {"single_spaced", single_spaced, METH_O, NULL},
    {"run_together", run_together, METH_O, NULL},
    {"header_fields", header_fields, METH_O, NULL},
    {"sender_fields", sender_fields, METH_VARARGS, NULL},
    {"walk", walk_markup, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef module = {
    .m_base = PyModuleDef_HEAD_INIT,
    .m_name = "_compiled",
    .m_doc = "See spamlogit.kernel.",
    .m_methods = methods,
};

PyMODINIT_FUNC PyInit__compiled(void) {
    fill_crc_table();
    return PyModuleDef_Init(&module);
}
