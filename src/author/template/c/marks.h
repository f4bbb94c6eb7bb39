#ifndef MARKS_H
#define MARKS_H

#define MOST_MARKS 100

/* The mean of `count` marks, of which there is at least one. */
double mean(const int marks[], int count);

/* How many of the marks are `least` or more. */
int count_passes(const int marks[], int count, int least);

#endif
