/* The fields of every reply, in a short notation from which openapi.json is made. */
#pragma once

/* `fields` has words of the form NAME:TYPE. A type is one of JSON Schema's, "any", or the name of a
 * shape. "[TYPE]" is an array, and "?" after a type adds null. "?" after a name makes the field
 * optional. A word "+SHAPE" brings in that shape's fields. */
typedef struct {
    const char *name, *fields;
} th_shape;

/* Ends with a NULL name. */
extern const th_shape th_shapes[];
