#include "classify_signs.h"

/* A clause shows `signs` if it has one of `phrases`, one of `with` and none of `without`. */
typedef struct rule {
    int signs;
    const char *phrases;
    const char *with;
    const char *without;
} rule;

#define HIT                                                                                        \
    "exceed*|reach*|hit|exhaust*|over|too many|too high|surpass*|trigger*|"                        \
    "超过|超出|超限|达到|已达|到达|触发|过高|过多|上限"
#define USED_UP                                                                                    \
    "insufficient|not enough|no enough|too low|exhaust*|deplet*|used up|out of|negative|expired|"  \
    "不足|用尽|用完|耗尽|已尽|到期|过期"
#define LIMIT                                                                                      \
    "limit*|quota*|allowance|cap|threshold|budget|usage|限额|额度|配额|上限|限制|次数|用量"
#define RATE_LIMIT "rate limit*|ratelimit*"
#define PER_MINUTE "per min*|min|minute|60s|分钟"
/* Advice names limits that were not hit. */
#define ADVICE "upgrad*|unlock|to get|to increase|for higher|升级"

static const rule rules[] = {
    {ARL_SIGN_RATE,
     .phrases = RATE_LIMIT "|tpm|rpm|itpm|otpm|tpd|rpd|qpm|qps|限速|速率限制|频率限制"},
    {ARL_SIGN_THROTTLED, .phrases =
                             "too many requests|throttl*|rate limited|ratelimited|rate limiting|"
                             "rate limit error|slow down|too frequent*|resource exhausted|"
                             "resource has been exhausted|limit requests|limit burst rate|"
                             "限流|流控|频繁|请求过多|请求太多|请求过快|请求太快"},
    {ARL_SIGN_THROTTLED, RATE_LIMIT "|request rate|tpm|rpm|qpm|qps|速率|频率|限速", .with = HIT},
    {ARL_SIGN_THROTTLED | ARL_SIGN_TOKENS, "too many tokens per min*", NULL, NULL},
    {ARL_SIGN_QUOTA, .phrases = "quota*|usage limit*|配额|限额|额度", .without = "quota project"},
    {ARL_SIGN_CONTEXT,
     .phrases = "context length|context window|context size|context limit|maximum context|"
                "too long|model token limit|input length|超长|上下文"},
    {ARL_SIGN_OVERLOAD,
     .phrases = "overload*|high demand|high traffic|high load|heavy load|capacity|busy|saturated|"
                "负载|饱和|繁忙|过载|拥挤|访问量过大|算力"},

    {ARL_SIGN_SPENT, .phrases =
                         "per day per|free allocated quota|free tier only|hour allocated quota|"
                         "commodity not purchased|set limit exceeded|exceeded current quota error|"
                         "regain access|fair use policy|fair usage policy|公平使用"},
    /* Zhipu's codes for balance, daily and plan limits. */
    {ARL_SIGN_SPENT, .phrases = "code 1113|type 1113|code 1304|type 1304|code 1308|type 1308|"
                                "code 1309|type 1309|code 1310|type 1310|code 1311|type 1311|"
                                "code 1313|type 1313"},
    {ARL_SIGN_UNPAID, .phrases = "arrear*|overdue|unpaid|payment required|good standing|"
                                 "billing not active|no resource package|no credit*|more credits|"
                                 "欠费|无可用资源包"},
    {ARL_SIGN_UNPAID, "balance|credit|credits|funds|余额|积分|资源包", .with = USED_UP},
    {ARL_SIGN_UNPAID,
     "trial|free quota|subscription|plan|user quota|token quota is|"
     "试用|免费额度|套餐|订阅|用户额度|令牌额度|剩余额度",
     .with = USED_UP, .without = RATE_LIMIT},
    {ARL_SIGN_UNPAID, "spend*|budget|billing|credit limit|hard limit|预算|消费",
     .with = "exceed*|reach*|hit|exhaust*|out of|超过|超出|达到|已达|用尽",
     .without = "check your plan|token budget|thinking|budget tokens|" RATE_LIMIT},
    {ARL_SIGN_MONEY,
     "billing|balance|credit|credits|top up|recharge|payment|purchase|充值|余额|账单|购买",
     .without = "check your plan"},
    {ARL_SIGN_TOO_LARGE, .phrases = "request too large|request is too large|请求过大"},
    {ARL_SIGN_SHARED_SENTENCE, .phrases = "exceeded your current quota|insufficient quota"},

    {ARL_SIGN_BURST, .phrases = "per sec*|qps|rps|tps|burst*|too quickly|too fast|growth|ramp*|"
                                "acceleration|gradually|每秒|突发|增长过快|增速"},
    {ARL_SIGN_MINUTE,
     .phrases = "per min*|per 60s|per 60 sec*|by minute|tpm|rpm|itpm|otpm|qpm|"
                "tokens min|requests min|每分钟|1 分钟内|一分钟内",
     .without = ADVICE},
    {ARL_SIGN_HOUR, .phrases = "per hour|hourly|tph|rph|per 3600s|每小时|1 小时内|一小时内",
     .without = ADVICE},
    {ARL_SIGN_LONG, .phrases = "per day|per week|per month|per 86400s|by day|tpd|rpd",
     .without = ADVICE},
    {ARL_SIGN_LONG,
     "daily|weekly|monthly|day|week|month|for today|today s|billing cycle|billing period|"
     "5 hour*|five hour*|5h|24 hour*|24h|今日|今天|当日|当天|每日|每天|单日|日限额|日配额|日调用|"
     "本周|每周|本月|每月|当月|月度|5 小时",
     .with = LIMIT, .without = ADVICE},

    {ARL_SIGN_TOKENS,
     .phrases = "tpm|tokens per min*|token per min*|tokens min|token rate limit|"
                "tokens rate limit|minute tokens|type tokens|allocation quota",
     .without = ADVICE},
    {ARL_SIGN_TOKENS, "token*", .with = "每分钟"},
    {ARL_SIGN_TOKENS, "allocated quota", .without = "concurrency|usage"},
    {ARL_SIGN_INPUT, "itpm|input tpm|input token*|prompt token*|输入",
     .with = "itpm|tpm|" PER_MINUTE},
    {ARL_SIGN_INPUT, "input token count", .with = "quota"},
    {ARL_SIGN_OUTPUT, "otpm|output tpm|output token*|completion token*|输出",
     .with = "otpm|tpm|" PER_MINUTE},
    {ARL_SIGN_REQUESTS,
     .phrases = "rpm|qpm|requests per min*|request per min*|calls per min*|queries per min*|"
                "requests min|requests rate limit|call rate limit|limit requests|type requests|"
                "throttling rate quota|reached for requests|models per min",
     .without = ADVICE},
    {ARL_SIGN_REQUESTS, "请求|调用", .with = "每分钟|1 分钟内|一分钟内", .without = "token*|tpm"},
    {ARL_SIGN_CONCURRENCY | ARL_SIGN_THROTTLED,
     "concurren*|simultaneous*|parallel requests|in flight|inflight|并发|同时",
     .with = HIT "|max|high|limit", .without = ADVICE "|同时请"},

    {ARL_SIGN_OPENAI, .phrases = "platform openai com"},
    {ARL_SIGN_BAILIAN, .phrases = "aliyun*|alibaba*|dashscope|dash scope|bailian|qwen*|百炼"},
    {ARL_SIGN_GOOGLE, .phrases = "google*|gemini*|vertex*"},
};

static bool shows(arl_span clause, const rule *row)
{
    return arl_words_have(clause, row->phrases) &&
           (!row->with || arl_words_have(clause, row->with)) &&
           !(row->without && arl_words_have(clause, row->without));
}

int arl_signs_find(arl_span words)
{
    int signs = 0;
    while (words.at < words.end) {
        const arl_span clause = arl_words_take_clause(&words);
        for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
            if ((rules[i].signs & ~signs) != 0 && shows(clause, &rules[i])) {
                signs |= rules[i].signs;
            }
        }
    }
    return signs;
}
