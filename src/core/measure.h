/* measure.h: the things that a provider limits. */
#ifndef ARL_MEASURE_H
#define ARL_MEASURE_H

typedef enum arl_measure {
    ARL_TOKENS,
    ARL_INPUT_TOKENS,
    ARL_OUTPUT_TOKENS,
    ARL_REQUESTS,
    ARL_CONCURRENCY,
    ARL_MEASURES
} arl_measure;

#endif
