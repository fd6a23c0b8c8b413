#include "transport.h"

#include <event2/event.h>

enum { IDLE_CONNECTIONS = 256 };

static void advance(transport *self, curl_socket_t socket, int flags)
{
    int count = 0;
    curl_multi_socket_action(self->multi, socket, flags, &count);
    for (const CURLMsg *message; (message = curl_multi_info_read(self->multi, &count));) {
        if (message->msg == CURLMSG_DONE) {
            self->on_done(message->easy_handle, message->data.result);
        }
    }
}

static void on_socket_ready(evutil_socket_t socket, short what, void *user)
{
    advance(user, socket,
            (what & EV_READ ? CURL_CSELECT_IN : 0) | (what & EV_WRITE ? CURL_CSELECT_OUT : 0));
}

static void on_timer(evutil_socket_t socket, short what, void *user)
{
    (void)socket;
    (void)what;
    advance(user, CURL_SOCKET_TIMEOUT, 0);
}

static int watch_socket(CURL *easy, curl_socket_t socket, int what, void *user, void *previous)
{
    (void)easy;
    transport *self = user;
    if (previous) {
        event_free(previous);
    }
    struct event *watcher = NULL;
    if (what != CURL_POLL_REMOVE) {
        const int events =
            (what & CURL_POLL_IN ? EV_READ : 0) | (what & CURL_POLL_OUT ? EV_WRITE : 0);
        watcher =
            event_new(self->base, socket, (short)(events | EV_PERSIST), on_socket_ready, self);
    }
    curl_multi_assign(self->multi, socket, watcher);
    return what == CURL_POLL_REMOVE || (watcher && event_add(watcher, NULL) == 0) ? 0 : -1;
}

static int set_timer(CURLM *multi, long delay_ms, void *user)
{
    (void)multi;
    const transport *self = user;
    const struct timeval delay = {delay_ms / 1000, delay_ms % 1000 * 1000};
    return delay_ms < 0 ? evtimer_del(self->timer) : evtimer_add(self->timer, &delay);
}

int transport_init(transport *self, struct event_base *base,
                   void (*on_done)(CURL *easy, CURLcode result))
{
    *self = (transport){base, curl_multi_init(), evtimer_new(base, on_timer, self), on_done};
    if (!self->multi || !self->timer) {
        return -1;
    }
    curl_multi_setopt(self->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(self->multi, CURLMOPT_SOCKETDATA, self);
    curl_multi_setopt(self->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(self->multi, CURLMOPT_TIMERDATA, self);
    curl_multi_setopt(self->multi, CURLMOPT_MAXCONNECTS, (long)IDLE_CONNECTIONS);
    return 0;
}

void transport_free(transport *self)
{
    if (self->multi) {
        curl_multi_cleanup(self->multi);
    }
    if (self->timer) {
        event_free(self->timer);
    }
}
