package rtc_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sightline-engine/sightline/netio"
	"github.com/sightline-engine/sightline/netio/internal/conntest"
	"github.com/sightline-engine/sightline/netio/rtc"
	"github.com/sightline-engine/sightline/netio/rtcdial"
	"github.com/sightline-engine/sightline/netio/simlink"
)

var loopback = netip.MustParseAddr("127.0.0.1")

func listen(t *testing.T, config rtc.Config) *rtc.Listener {
	if config.Addr == "" {
		config.Addr = "127.0.0.1:0"
	}
	l, err := rtc.Listen(config)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, l.Close()) })
	return l
}

func listenBehindRelay(t *testing.T, config rtc.Config, c simlink.Conditions) (*rtc.Listener, *relay) {
	r := newRelay(t, c)
	config.PublicAddrs = []string{r.front.LocalAddr().String()}
	l := listen(t, config)
	r.forwardTo(l.Addr())
	return l, r
}

// signalling returns the listener's handler, and the connections that it accepts.
func signalling(l *rtc.Listener) (http.Handler, <-chan netio.Conn) {
	accepted := make(chan netio.Conn, 16)
	return l.Handler(func(_ *http.Request, c netio.Conn) error {
		accepted <- c
		return nil
	}), accepted
}

func connect(t *testing.T, l *rtc.Listener) (server, client netio.Conn) {
	handler, accepted := signalling(l)
	site := httptest.NewServer(handler)
	defer site.Close()
	ctx, cancel := context.WithTimeout(t.Context(), conntest.Patience)
	defer cancel()
	client, err := rtcdial.Dial(ctx, rtcdial.Post(site.URL))
	require.NoError(t, err)
	t.Cleanup(client.Close)
	server = <-accepted
	conntest.Opened(t, server)
	return server, client
}

func TestContract(t *testing.T) {
	l := listen(t, rtc.Config{})
	conntest.Run(t, func(t *testing.T) (server, client netio.Conn) { return connect(t, l) })
}

// pion does not send from ::1, so the relay translates from IPv4.
func TestIPv6(t *testing.T) {
	l, r := listen(t, rtc.Config{Addr: "[::1]:0"}), newRelay(t, simlink.Conditions{})
	r.forwardTo(l.Addr())
	var server netio.Conn
	dial := func(rewrite func(netio.Answer) netio.Answer) (netio.Conn, error) {
		return rtcdial.Dial(t.Context(), func(_ context.Context, offer string) (answer netio.Answer, err error) {
			answer, server, err = l.Answer(offer, loopback)
			return rewrite(answer), err
		})
	}
	_, err := dial(func(direct netio.Answer) netio.Answer { return direct })
	require.ErrorContains(t, err, "bind the server to 127.0.0.1")

	client, err := dial(r.intercept)
	require.NoError(t, err)
	defer client.Close()
	client.Send([]byte("six"))
	assert.Equal(t, [][]byte{[]byte("six")}, conntest.Collect(t, server, 1))
}

func TestRefusalAtTheInstantOfOpeningArrives(t *testing.T) {
	l := listen(t, rtc.Config{})
	site := httptest.NewServer(l.Handler(func(_ *http.Request, c netio.Conn) error {
		go func() {
			<-c.Opened()
			c.Send([]byte("full"))
			c.Close()
		}()
		return nil
	}))
	defer site.Close()
	for range 20 {
		client, err := rtcdial.Dial(t.Context(), rtcdial.Post(site.URL))
		require.NoError(t, err)
		assert.Equal(t, [][]byte{[]byte("full")}, conntest.Collect(t, client, 1))
		client.Close()
	}
}

func TestRoomsShareThePort(t *testing.T) {
	l := listen(t, rtc.Config{})
	var rooms sync.WaitGroup
	for room := range 8 {
		server, client := connect(t, l)
		rooms.Go(func() {
			for tick := range 20 {
				message := fmt.Appendf(nil, "room %d, tick %d", room, tick)
				client.Send(message)
				server.Send(conntest.Collect(t, server, 1)[0])
				server.Flush()
				assert.Equal(t, [][]byte{message}, conntest.Collect(t, client, 1))
			}
		})
	}
	rooms.Wait()
	stats := l.Stats()
	assert.Equal(t, 8, stats.Open)
	assert.Greater(t, stats.DatagramsSent, uint64(8*20))
	assert.Greater(t, stats.BytesReceived, 50*stats.DatagramsReceived)
}

// With this many waiting, a second goroutine decrypts some of them.
func TestOneTickGetsEveryMessageOfManyConnectionsOnceAndInOrder(t *testing.T) {
	const connections, ticks = 24, 15
	l := listen(t, rtc.Config{})
	var servers, clients []netio.Conn
	for range connections {
		server, client := connect(t, l)
		servers, clients = append(servers, server), append(clients, client)
	}
	want, got := make([][]string, connections), make([][]string, connections)
	tick := func() (received int) {
		for i, server := range servers {
			server.Receive(func(message []byte) { got[i] = append(got[i], string(message)) })
			received += len(got[i])
		}
		return received
	}
	for n := range ticks {
		for i, client := range clients {
			want[i] = append(want[i], fmt.Sprint(i, n))
			client.Send([]byte(want[i][n]))
		}
		time.Sleep(30 * time.Millisecond)
		tick()
	}
	require.Eventually(t, func() bool { return tick() >= connections*ticks }, conntest.Patience, 30*time.Millisecond)
	assert.Equal(t, want, got)
}

func TestClosingTheListenerTellsItsPeers(t *testing.T) {
	l := listen(t, rtc.Config{})
	server, client := connect(t, l)
	_, halfOpen, err := l.Answer(offer, loopback)
	require.NoError(t, err)
	server.Send([]byte("last"))
	require.NoError(t, l.Close())

	require.ErrorIs(t, server.Err(), netio.ErrClosed)
	require.ErrorIs(t, halfOpen.Err(), netio.ErrClosed)
	require.ErrorIs(t, conntest.Ended(t, client), netio.ErrPeerClosed)
	assert.Equal(t, [][]byte{[]byte("last")}, conntest.Collect(t, client, 1))
	_, _, err = l.Answer(offer, loopback)
	require.ErrorIs(t, err, netio.ErrClosed)
	listen(t, rtc.Config{Addr: l.Addr().String()})
}

func TestWrongCertificateIsRefused(t *testing.T) {
	l := listen(t, rtc.Config{})
	var server netio.Conn
	ctx, cancel := context.WithTimeout(t.Context(), conntest.Patience)
	defer cancel()
	_, err := rtcdial.Dial(ctx, func(_ context.Context, offer string) (answer netio.Answer, err error) {
		offer = regexp.MustCompile(`sha-256 \S+`).ReplaceAllString(offer, "sha-256 00"+strings.Repeat(":00", 31))
		answer, server, err = l.Answer(offer, loopback)
		return answer, err
	})
	require.ErrorIs(t, err, netio.ErrHandshake)
	require.ErrorIs(t, conntest.Ended(t, server), netio.ErrHandshake)
	assert.ErrorContains(t, server.Err(), "does not match its offer's fingerprint")
}

func TestAnyOfAnOffersFingerprintsWillDo(t *testing.T) {
	l := listen(t, rtc.Config{})
	client, err := rtcdial.Dial(t.Context(), func(_ context.Context, offer string) (netio.Answer, error) {
		others := "a=fingerprint:sha-384 00\r\na=fingerprint:sha-256 00\r\n"
		answer, _, err := l.Answer(strings.Replace(offer, "a=fingerprint:", others+"a=fingerprint:", 1), loopback)
		return answer, err
	})
	require.NoError(t, err)
	client.Close()
}

func TestSilentPeerTimesOut(t *testing.T) {
	t.Parallel()
	l, r := listenBehindRelay(t, rtc.Config{IdleTimeout: time.Second}, simlink.Conditions{})
	server, _ := connect(t, l)
	r.setConditions(simlink.Conditions{Loss: 1})
	assert.ErrorIs(t, conntest.Ended(t, server), netio.ErrTimeout)
}

// An owner that calls Receive keeps the connection's timers itself. Once it stops, the listener must take over.
func TestSilentPeerTimesOutWhetherOrNotItsOwnerGoesOnReceiving(t *testing.T) {
	for name, receivesFor := range map[string]time.Duration{"goes on": conntest.Patience, "stops": 500 * time.Millisecond} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l, r := listenBehindRelay(t, rtc.Config{IdleTimeout: 2 * time.Second}, simlink.Conditions{})
			server, _ := connect(t, l)
			r.setConditions(simlink.Conditions{Loss: 1})
			for start := time.Now(); time.Since(start) < receivesFor && server.Err() == nil; time.Sleep(10 * time.Millisecond) {
				server.Receive(func([]byte) {})
			}
			assert.ErrorIs(t, conntest.Ended(t, server), netio.ErrTimeout)
		})
	}
}

func TestAnOwnerThatStallsLosesNoMessage(t *testing.T) {
	t.Parallel()
	server, client := connect(t, listen(t, rtc.Config{}))
	for range 20 {
		server.Receive(func([]byte) {})
		time.Sleep(20 * time.Millisecond)
	}
	for range 100 { // more than may wait to be decrypted, in less time than the listener takes to look by itself
		client.Send([]byte("input"))
		time.Sleep(8 * time.Millisecond)
	}
	conntest.Collect(t, server, 100)
}

func TestAnOwnerThatOnlyReceivesStillAcknowledges(t *testing.T) {
	t.Parallel()
	l := listen(t, rtc.Config{})
	server, client := connect(t, l)
	before := l.Stats().DatagramsSent
	for range 100 {
		client.Send([]byte("input"))
		time.Sleep(20 * time.Millisecond)
		server.Receive(func([]byte) {})
	}
	assert.Greater(t, l.Stats().DatagramsSent-before, uint64(7))
}

func TestQuietPeerStaysConnected(t *testing.T) {
	t.Parallel()
	server, _ := connect(t, listen(t, rtc.Config{IdleTimeout: 3500 * time.Millisecond}))
	time.Sleep(4500 * time.Millisecond)
	assert.NoError(t, server.Err())
}

func TestConnectsOverABadLink(t *testing.T) {
	t.Parallel()
	bad := simlink.Conditions{Delay: 50 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.2, Duplicate: 0.2}
	l, _ := listenBehindRelay(t, rtc.Config{HandshakeTimeout: conntest.Patience}, bad)
	server, client := connect(t, l)
	for i := range byte(100) {
		server.Send([]byte{i})
		server.Flush()
		client.Send([]byte{i})
		time.Sleep(10 * time.Millisecond)
	}
	for _, c := range []netio.Conn{server, client} {
		numbers := slices.Concat(conntest.Collect(t, c, 60)...)
		slices.Sort(numbers)
		assert.Len(t, slices.Compact(numbers), len(numbers), "a message arrived twice")
	}
}

func TestGameDataFollowsOnlyAProvenAddress(t *testing.T) {
	t.Parallel()
	l, r := listenBehindRelay(t, rtc.Config{}, simlink.Conditions{})
	server, client := connect(t, l)
	state := make([]byte, 1000)
	tick := func() (serverHeard, clientHeard bool) {
		client.Send([]byte("input"))
		server.Receive(func([]byte) { serverHeard = true })
		server.Send(state)
		server.Flush()
		client.Receive(func([]byte) { clientHeard = true })
		return serverHeard, clientHeard
	}

	r.rebind(true)
	require.Eventually(t, func() bool { tick(); return len(r.unheardSizes()) >= 5 }, conntest.Patience, tickInterval)
	assert.Less(t, slices.Max(r.unheardSizes()), 100, "only check replies and probes may go to an unproven address")

	r.rebind(false)
	require.Eventually(t, func() bool {
		serverHeard, clientHeard := tick()
		return serverHeard && clientHeard
	}, conntest.Patience, tickInterval)
}

func TestAnUnprovenAddressCannotKeepDataGoingToTheOldOne(t *testing.T) {
	t.Parallel()
	l, r := listenBehindRelay(t, rtc.Config{IdleTimeout: 3 * time.Second}, simlink.Conditions{})
	server, client := connect(t, l)
	r.rebind(true)
	// The client itself gives up after 15 seconds.
	require.Eventually(t, func() bool { client.Send([]byte("input")); return server.Err() != nil }, 10*time.Second, tickInterval)
	assert.ErrorIs(t, server.Err(), netio.ErrTimeout)
}

func TestForgedPlaintextIsIgnored(t *testing.T) {
	l, r := listenBehindRelay(t, rtc.Config{}, simlink.Conditions{})
	server, client := connect(t, l)
	for _, record := range [][]byte{
		{21, 0xfe, 0xfd, 0, 0, 0, 0, 0, 0, 0, 50, 0, 2, 2, 40}, // a fatal alert
		{23, 0xfe, 0xfd, 0, 0, 0, 0, 0, 0, 0, 51, 0, 2, 1, 1},  // data before encryption
	} {
		_, err := r.back.WriteToUDPAddrPort(record, l.Addr())
		require.NoError(t, err)
	}
	client.Send([]byte("still here"))
	conntest.Collect(t, server, 1)
	assert.NoError(t, server.Err())
}
