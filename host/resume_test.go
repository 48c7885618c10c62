package host_test

import (
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sightline-engine/sightline"
	"github.com/sightline-engine/sightline/bot"
	"github.com/sightline-engine/sightline/host"
	"github.com/sightline-engine/sightline/internal/bitio"
	"github.com/sightline-engine/sightline/internal/roomgame"
	"github.com/sightline-engine/sightline/netio/rtc"
	"github.com/sightline-engine/sightline/netio/ws"
)

// watched returns a game that reports its hooks.
func watched() (host.Game, chan string) {
	events := make(chan string, 100)
	rules := roomgame.New("walk")
	rules.OnJoin(func(*sightline.Server, *sightline.Player) { events <- "join" })
	rules.OnLeave(func(*sightline.Server, *sightline.Player) { events <- "leave" })
	return host.Game{
		Rules:    rules,
		OnDrop:   func(*host.Room, *sightline.Player) { events <- "drop" },
		OnResume: func(*host.Room, *sightline.Player) { events <- "resume" },
		OnClose:  func(*host.Room) { events <- "close" },
	}, events
}

func expect(t *testing.T, events chan string, want ...string) {
	t.Helper()
	for _, event := range want {
		require.Equal(t, event, receive(t, events))
	}
}

func TestDroppedPlayerResumesWithItsPawn(t *testing.T) {
	for _, transport := range []bot.Transport{bot.WebRTC, bot.WebSocket} {
		t.Run(string(transport), func(t *testing.T) {
			game, events := watched()
			game.EmptyTimeout = time.Millisecond
			r := startGame(t, game)
			b := r.join(bot.Options{Transport: transport})
			id, pawns := localPlayer(b)
			require.Len(t, pawns, 1)

			b.Disconnect()
			eventually(t, "the same pawn", func() bool {
				resumed := b.Stats().Resumes == 1
				idNow, pawnsNow := localPlayer(b)
				return resumed && idNow == id && assert.ObjectsAreEqual(pawns, pawnsNow)
			})
			assert.Equal(t, transport, b.Stats().Transport)
			expect(t, events, "join")
			b.Close()
			// The new connection can overtake the news of the old one's end.
			if event := receive(t, events); event == "drop" {
				expect(t, events, "resume", "leave", "close")
			} else {
				assert.Equal(t, "leave", event)
				expect(t, events, "close")
			}
		})
	}
}

func TestSilentPlayerIsDroppedAndResumes(t *testing.T) {
	game, events := watched()
	r := start(t, host.Config{Games: []host.Game{game}, Limits: host.Limits{Silence: time.Second}})
	seat := r.reserve(`{}`)
	link, err := ws.Dial(t.Context(), r.URL()+host.SocketPath+"?ticket="+seat.Ticket, nil)
	require.NoError(t, err)
	defer link.Close()
	expect(t, events, "join", "drop")
	receive(t, link.Done())
	r.ask(host.JoinRequest{Token: seat.Token})
	expect(t, events, "resume")
}

func TestPlayerThatTalksButAcknowledgesNothingIsDropped(t *testing.T) {
	game, events := watched()
	r := start(t, host.Config{Games: []host.Game{game}, Limits: host.Limits{Silence: time.Second}})
	link, err := ws.Dial(t.Context(), r.URL()+host.SocketPath+"?ticket="+r.reserve(`{}`).Ticket, nil)
	require.NoError(t, err)
	defer link.Close()
	go func() {
		for number := uint64(1); link.Err() == nil; number++ {
			var w bitio.Writer
			w.Put(number%(1<<16)<<3, 19) // a play packet
			w.Golomb(0, 2)               // no acknowledgements
			w.Put(0, 16)
			w.Golomb(0, 1) // no inputs
			w.Put(0, 2)    // no mispredictions or requests
			link.Send(w.Bytes())
			link.Flush()
			time.Sleep(20 * time.Millisecond)
		}
	}()
	expect(t, events, "join", "drop") // where a malformed packet would have had it kicked
}

func TestSeatIsGoneAfterTheGraceTime(t *testing.T) {
	game, events := watched()
	game.Grace = 100 * time.Millisecond
	r := startGame(t, game)
	seat := r.reserve(`{}`)
	link, err := ws.Dial(t.Context(), r.URL()+host.SocketPath+"?ticket="+seat.Ticket, nil)
	require.NoError(t, err)
	expect(t, events, "join")
	refused(t, r.request("GET", host.SocketPath+"?ticket="+seat.Ticket, ""), 410, "used")
	link.Close()
	expect(t, events, "drop", "leave")
	eventually(t, "a free seat", func() bool { return r.Room(seat.Room.ID).Info().Players == 0 })
	refused(t, r.post(`{"token": "`+seat.Token+`"}`), 410, "seat is gone")
}

func TestSecondTabTakesOverOnce(t *testing.T) {
	r := start(t, host.Config{})
	first := r.join(bot.Options{})
	token := first.Token()
	id, _ := localPlayer(first)
	r.reserve(`{"token": "` + token + `"}`) // This reply is lost, so the token must still work.

	second := r.ask(host.JoinRequest{Token: token})
	stopsWith(t, first, "taken over")
	secondID, _ := localPlayer(second)
	assert.Equal(t, id, secondID)
	assert.Equal(t, 1, second.Room().Players)
	refused(t, r.post(`{"token": "`+token+`"}`), 410, "seat is gone")
	keepsPlaying(t, second)
}

func TestKickedPlayerIsToldAndCannotResume(t *testing.T) {
	r := start(t, host.Config{})
	b := r.join(bot.Options{})
	r.call(b, func(s *sightline.Server) { s.Kick(s.Players()[0], "No camping.") })
	stopsWith(t, b, "No camping.")
	eventually(t, "a free seat", func() bool { return r.Room(b.Room().ID).Info().Players == 0 })
	refused(t, r.post(`{"token": "`+b.Token()+`"}`), 410, "seat is gone")
}

func TestBlockedUDPFallsBackToTheSameSeat(t *testing.T) {
	sink, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	defer sink.Close()
	r := start(t, host.Config{Games: []host.Game{{Seats: 1}}, RTC: rtc.Config{PublicAddrs: []string{sink.LocalAddr().String()}}})
	b := r.join(bot.Options{})
	assert.Equal(t, bot.WebSocket, b.Stats().Transport)
	assert.Len(t, r.Rooms(), 1)
	assert.True(t, r.log.has("fell back to WebSocket"))
	assert.True(t, r.log.has(sink.LocalAddr().String()))
	eventually(t, "the handshake to be given up", func() bool { return r.Transport().HalfOpen == 0 })
	keepsPlaying(t, b)
}

func TestSeatCannotBeRenewedForEverWithoutConnecting(t *testing.T) {
	r := start(t, host.Config{Games: []host.Game{{Grace: time.Millisecond}}, RTC: rtc.Config{HandshakeTimeout: 500 * time.Millisecond}})
	seat := r.reserve(`{}`)
	eventually(t, "a refusal", func() bool { return r.post(`{"token": "`+seat.Token+`"}`).Code == 410 })
	eventually(t, "a free seat", func() bool { return r.Room(seat.Room.ID).Info().Players == 0 })
}

func TestReloadedPageResumesOnlyItsOwnUsersSeat(t *testing.T) {
	var expired atomic.Bool
	r := start(t, host.Config{Admit: func(r *http.Request, _ *host.JoinRequest) (host.Identity, error) {
		user, _, _ := strings.Cut(r.Header.Get("Authorization")+r.Header.Get("Cookie"), "=")
		if user == "" || expired.Load() {
			return host.Identity{}, host.Refuse("Please sign in.")
		}
		return host.Identity{ID: user}, nil
	}})
	for _, header := range []string{"Authorization", "Cookie"} {
		expired.Store(false)
		reload := `{"game": "walk", "token": "` + r.reserve(`{}`, header, "ada=1").Token + `"}`
		refused(t, r.post(reload, header, "bob=1"), 410, "seat is gone")
		refused(t, r.post(reload), 410, "seat is gone")
		r.reserve(reload, header, "ada=2")
		expired.Store(true)
		r.reserve(reload, header, "ada=1")
	}
}
