package rtc

import (
	"bytes"
	"crypto/rand"
	"slices"
	"sync"

	"github.com/pion/stun/v4"
	"golang.org/x/time/rate"

	"github.com/sightline-engine/sightline/netio/internal/udp"
)

const (
	// maxPathsPerSession covers a few interfaces on each side.
	maxPathsPerSession = 16
	// Peers pace their checks 20 ms or more apart while connecting, and
	// seconds apart afterwards.
	checksPerSecond = 20
	checkBurst      = 50
)

// credentials are our ICE name and password for one session.
type credentials struct{ ufrag, password string }

func newCredentials() credentials { return credentials{rand.Text()[:16], rand.Text()} }

// route is what the router keeps for one session.
type route struct {
	session *session
	replies *rate.Limiter
	paths   []udp.Path // least recently checked first
}

// router is the ICE-lite agent (RFC 8445) of all sessions. It answers their
// connectivity checks, and passes each the datagrams from the paths that it
// has checked. It never waits for a session, as it runs on ticks' goroutines.
type router struct {
	mu      sync.Mutex
	byUfrag map[string]*route
	byPath  map[udp.Path]*route
	request stun.Message
}

func newRouter() *router {
	return &router{byUfrag: map[string]*route{}, byPath: map[udp.Path]*route{}}
}

func (r *router) add(s *session) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s.route = route{session: s, replies: rate.NewLimiter(checksPerSecond, checkBurst)}
	r.byUfrag[s.ice.ufrag] = &s.route
}

func (r *router) remove(s *session) {
	r.mu.Lock()
	defer r.mu.Unlock()
	to := r.byUfrag[s.ice.ufrag]
	for _, path := range to.paths {
		if r.byPath[path] == to {
			delete(r.byPath, path)
		}
	}
	delete(r.byUfrag, s.ice.ufrag)
}

// appendSessions appends every session to list.
func (r *router) appendSessions(list []*session) []*session {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, to := range r.byUfrag {
		list = append(list, to.session)
	}
	return list
}

// handle tells STUN from DTLS by the first byte (RFC 7983).
func (r *router) handle(from udp.Path, datagram []byte) {
	if len(datagram) == 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if datagram[0] <= 3 {
		r.handleCheck(from, datagram)
	} else if to := r.byPath[from]; to != nil {
		to.session.enqueue(arrival{from: from}, datagram)
	}
}

// handleCheck answers an authentic binding request, with a reply of about its
// own size. Anything else gets silence.
func (r *router) handleCheck(from udp.Path, datagram []byte) {
	to := r.authenticate(datagram)
	if to == nil || !to.replies.Allow() || !r.claim(to, from) {
		return
	}
	reply, err := stun.Build(
		stun.NewTransactionIDSetter(r.request.TransactionID),
		stun.BindingSuccess,
		&stun.XORMappedAddress{IP: from.Remote.Addr().AsSlice(), Port: int(from.Remote.Port())},
		stun.NewShortTermIntegrity(to.session.ice.password),
		stun.Fingerprint,
	)
	if err != nil {
		return
	}
	to.session.enqueue(arrival{from: from, check: true}, nil)
	to.session.socket.Send(from, reply.Raw)
	to.session.socket.Flush()
}

func (r *router) authenticate(datagram []byte) *route {
	if stun.Decode(datagram, &r.request) != nil || r.request.Type != stun.BindingRequest {
		return nil
	}
	username, _ := r.request.Get(stun.AttrUsername)
	ours, theirs, _ := bytes.Cut(username, []byte(":"))
	to := r.byUfrag[string(ours)]
	if to == nil || string(theirs) != to.session.offer.ufrag ||
		stun.NewShortTermIntegrity(to.session.ice.password).Check(&r.request) != nil {
		return nil
	}
	return to
}

// claim routes a path to a session. A source address can be forged, so a path
// is never taken from another session that is still alive.
func (r *router) claim(to *route, path udp.Path) bool {
	if owner := r.byPath[path]; owner != nil && owner != to && owner.session.Err() == nil {
		return false
	}
	r.byPath[path] = to
	to.paths = append(slices.DeleteFunc(to.paths, func(p udp.Path) bool { return p == path }), path)
	if len(to.paths) > maxPathsPerSession {
		oldest := slices.IndexFunc(to.paths, func(p udp.Path) bool { return !to.session.paths.isCurrent(p) })
		if r.byPath[to.paths[oldest]] == to {
			delete(r.byPath, to.paths[oldest])
		}
		to.paths = slices.Delete(to.paths, oldest, oldest+1)
	}
	return true
}
