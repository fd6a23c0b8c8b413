/* What agents and batch jobs ask for. Most texts are short and a few are very long. */
#include <math.h>

#include "world.h"

/* A higher `skew` makes sizes near `low` more common. */
static int64_t draw_tokens(sim_script *script, const sim_load *load, double low, double high,
                           double skew)
{
    const double tokens = low * pow(high / low, pow(random_unit(&script->random), skew));
    return (int64_t)ceil(tokens * load->size);
}

static double weigh(sim_script *script, const sim_load *load, double model_bias, int64_t tokens)
{
    const double miss = load->weight_error * (2 * random_unit(&script->random) - 1);
    return (double)tokens * model_bias * (1 + miss);
}

bool script_advance(sim_script *script, const sim_load *load, double model_bias)
{
    const bool begins = script->is_batch || script->input >= script->ceiling;
    int64_t added = 0;
    if (begins) {
        script->conversation++;
        script->input = script->output = 0;
        script->weight = script->output_weight = 0;
    }
    if (script->is_batch) {
        added = draw_tokens(script, load, 100, 8000, 0.6);
    } else if (begins) {
        const int64_t ceiling = random_between(&script->random, 30000, 200000);
        script->ceiling = (int64_t)((double)ceiling * load->size);
        added = draw_tokens(script, load, 8000, 16000, 1); /* System prompt, tools and task. */
    } else {
        added = draw_tokens(script, load, 250, 30000, 1.5); /* A tool's result. */
    }
    script->input += script->output + added;
    script->weight += script->output_weight + weigh(script, load, model_bias, added);
    script->output = script->is_batch ? draw_tokens(script, load, 8, 800, 2.5)
                                      : draw_tokens(script, load, 150, 3500, 2);
    script->output_weight = weigh(script, load, model_bias, script->output);
    return begins;
}
