package rtc_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sightline-engine/sightline/internal/browsertest"
	"github.com/sightline-engine/sightline/netio"
	"github.com/sightline-engine/sightline/netio/internal/conntest"
	"github.com/sightline-engine/sightline/netio/rtc"
	"github.com/sightline-engine/sightline/netio/rtcdial"
	"github.com/sightline-engine/sightline/netio/simlink"
)

// The game of these tests: the server sends its tick number. A player sends its
// own count, the newest tick that it has seen, and whether it saw tick 0. It
// replies to a message of the largest size with a burst of prefixes of it.
const (
	tickInterval = time.Second / 30
	inputSize    = 20
	burstLength  = 20
)

var (
	be        = binary.BigEndian
	roundTrip = simlink.Conditions{Delay: 50 * time.Millisecond}
)

func playWithPion(t *testing.T, url string, report chan<- string) {
	c, err := rtcdial.Dial(t.Context(), rtcdial.Post(url+"/join"))
	require.NoError(t, err)
	t.Cleanup(c.Close)
	go func() {
		input, ticks := make([]byte, inputSize), time.Tick(tickInterval)
		for ; c.Err() == nil; <-ticks {
			c.Receive(func(message []byte) {
				if len(message) == netio.MaxMessageSize {
					for i := range burstLength {
						c.Send(message[:len(message)-40*i])
					}
					return
				}
				be.PutUint32(input[4:], max(be.Uint32(message), be.Uint32(input[4:])))
				if be.Uint32(message) == 0 {
					input[8] = 1
				}
			})
			c.Send(input)
			be.PutUint32(input, be.Uint32(input)+1)
		}
		report <- "closed"
	}()
}

// match is the server's side of the game.
type match struct {
	t     *testing.T
	conn  netio.Conn
	ticks <-chan time.Time

	tick, echoed          uint32
	inputs                int
	firstSent, firstHeard bool
	burst                 [][]byte
}

func (m *match) step() {
	m.conn.Receive(func(message []byte) {
		if len(message) != inputSize {
			m.burst = append(m.burst, bytes.Clone(message))
			return
		}
		m.inputs++
		m.firstHeard = m.firstHeard || be.Uint32(message) == 0
		m.echoed = max(m.echoed, be.Uint32(message[4:]))
		m.firstSent = m.firstSent || message[8] == 1
	})
	m.conn.Send(append(be.AppendUint32(nil, m.tick), make([]byte, 200)...))
	m.conn.Flush()
	m.tick++
	require.NoError(m.t, m.conn.Err())
	<-m.ticks
}

func (m *match) play(ticks int) {
	for range ticks {
		m.step()
	}
}

// playUntil returns how many ticks it took.
func (m *match) playUntil(what string, done func() bool) (ticks int) {
	for ; !done(); ticks++ {
		require.Less(m.t, ticks, int(conntest.Patience/tickInterval), "waiting for %s", what)
		m.step()
	}
	return ticks
}

// catchUp plays until the player has answered a tick that is yet to be sent.
func (m *match) catchUp() (ticks int) {
	next := m.tick
	return m.playUntil("a fresh input", func() bool { return m.echoed >= next })
}

func TestRealPeers(t *testing.T) {
	for _, peer := range []struct {
		name string
		join func(t *testing.T, url string, report chan<- string)
	}{
		{"pion", playWithPion},
		{"Chromium", func(t *testing.T, url string, _ chan<- string) { browsertest.Start(t).Open(url) }},
		{"Firefox", func(t *testing.T, url string, _ chan<- string) { browsertest.OpenInFirefox(t, url) }},
	} {
		t.Run(peer.name, func(t *testing.T) {
			t.Parallel()
			l, r := listenBehindRelay(t, rtc.Config{HandshakeTimeout: conntest.Patience}, roundTrip)
			reports := make(chan string, 8)
			url, matches := serveGame(t, l, reports)
			peer.join(t, url, reports)

			var m *match
			select {
			case m = <-matches:
			case failure := <-reports:
				require.FailNow(t, failure)
			case <-time.After(3 * conntest.Patience):
				require.FailNow(t, "the peer did not connect")
			}
			m.playUntil("what was sent on opening", func() bool { return m.firstSent && m.firstHeard })
			checkDatagramCounts(m, l)
			checkBurst(m)
			checkOutage(m, r)
			checkLoss(m, r)
			r.rebind(false)
			t.Logf("a new address was followed after %d ticks", m.catchUp())

			m.conn.Close()
			select {
			case report := <-reports:
				assert.Equal(t, "closed", report)
			case <-time.After(10 * time.Second):
				assert.Fail(t, "the peer was not told of the close")
			}
		})
	}
}

// serveGame serves the page, and sends tick 0 at the instant of opening.
func serveGame(t *testing.T, l *rtc.Listener, reports chan<- string) (url string, opened <-chan *match) {
	matches := make(chan *match, 1)
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir("testdata")))
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><script type="module" src="player.js"></script>`)
	})
	mux.HandleFunc("/report", func(_ http.ResponseWriter, r *http.Request) {
		text, _ := io.ReadAll(r.Body)
		reports <- string(text)
	})
	mux.Handle("/join", l.Handler(func(_ *http.Request, c netio.Conn) error {
		go func() {
			select {
			case <-c.Opened():
				c.Send(make([]byte, 4))
				c.Flush()
				matches <- &match{t: t, conn: c, tick: 1, ticks: time.Tick(tickInterval)}
			case <-c.Done():
				reports <- c.Err().Error()
			}
		}()
		return nil
	}))
	site := httptest.NewServer(mux)
	t.Cleanup(site.Close)
	return site.URL, matches
}

func checkDatagramCounts(m *match, l *rtc.Listener) {
	const ticks = 60
	m.play(15)
	before, inputsBefore := l.Stats(), m.inputs
	m.play(ticks)
	after, inputs := l.Stats(), m.inputs-inputsBefore
	sent, received := after.DatagramsSent-before.DatagramsSent, after.DatagramsReceived-before.DatagramsReceived
	m.t.Logf("%d ticks took %d datagrams, and %d inputs took %d", ticks, sent, inputs, received)
	assert.InDelta(m.t, ticks+4, sent, 4, "keep-alives are the only extra")
	assert.LessOrEqual(m.t, float64(received), 1.4*float64(max(inputs, ticks)), "keep-alives are the only extra")
}

// A burst fills the peer's congestion window, after which it splits messages.
func checkBurst(m *match) {
	message := make([]byte, netio.MaxMessageSize)
	for i := range message {
		message[i] = byte(i % 251)
	}
	var want [][]byte
	for i := range burstLength {
		want = append(want, message[:len(message)-40*i])
	}
	m.conn.Send(message)
	m.playUntil("the burst", func() bool { return len(m.burst) >= burstLength })
	assert.ElementsMatch(m.t, want, m.burst)
}

func checkOutage(m *match, r *relay) {
	r.setConditions(simlink.Conditions{Loss: 1})
	m.play(60)
	r.setConditions(roundTrip)
	ticks := m.catchUp()
	m.t.Logf("after a 2 s outage, a tick was answered in %d ticks", ticks)
	assert.LessOrEqual(m.t, ticks, 20)
}

func checkLoss(m *match, r *relay) {
	r.setConditions(simlink.Conditions{Delay: 100 * time.Millisecond, Jitter: 30 * time.Millisecond, Loss: 0.2})
	before := m.inputs
	m.play(60)
	m.t.Logf("at 20%% loss, %d inputs arrived in 60 ticks", m.inputs-before)
	assert.Greater(m.t, m.inputs-before, 20)
	assert.LessOrEqual(m.t, m.catchUp(), 30)
	r.setConditions(roundTrip)
}
