// Package rtcdial connects a native Go client to a WebRTC game server, with
// pion/webrtc. It is apart from package rtc so that servers need not link that.
package rtcdial

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pion/ice/v4"
	"github.com/pion/logging"
	"github.com/pion/sdp/v3"
	"github.com/pion/transport/v5"
	"github.com/pion/transport/v5/stdnet"
	"github.com/pion/webrtc/v4"

	"github.com/sightline-engine/sightline/netio"
)

// Exchange takes an SDP offer to the server and brings back its answer.
type Exchange func(ctx context.Context, offer string) (netio.Answer, error)

// Dial connects, and returns once the connection is open. ctx bounds only
// that. An error from exchange is returned as it is.
func Dial(ctx context.Context, exchange Exchange) (netio.Conn, error) {
	var serverIsLocal atomic.Bool
	sockets, err := stdnet.NewNet()
	if err != nil {
		return nil, err
	}
	c, err := newConn(settings(bundlingNet{sockets}, &serverIsLocal))
	if err != nil {
		return nil, err
	}
	if err = connect(ctx, c, exchange, &serverIsLocal); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func settings(sockets transport.Net, serverIsLocal *atomic.Bool) webrtc.SettingEngine {
	var s webrtc.SettingEngine
	s.LoggerFactory = &logging.DefaultLoggerFactory{DefaultLogLevel: logging.LogLevelDisabled}
	s.SetNet(sockets)
	s.SetICEMulticastDNSMode(ice.MulticastDNSModeDisabled)
	s.SetNetworkTypes([]webrtc.NetworkType{webrtc.NetworkTypeUDP4, webrtc.NetworkTypeUDP6})
	s.SetIncludeLoopbackCandidate(true)
	s.SetIPFilter(func(ip net.IP) bool { return ip.IsLoopback() || !serverIsLocal.Load() })
	// pion fails a connection after the sum of the first two.
	s.SetICETimeouts(netio.DefaultIdleTimeout/3, netio.DefaultIdleTimeout*2/3, 2*time.Second)
	s.SetDTLSRetransmissionInterval(250 * time.Millisecond)
	// Closing at once on the server's farewell would discard its last messages.
	s.DisableCloseByDTLS(true)
	// A game's traffic is thin and steady. Left to itself, SCTP takes loss for
	// congestion, and holds it back for seconds.
	s.SetSCTPMinCwnd(128 << 10)
	s.SetSCTPRTOMin(300 * time.Millisecond)
	s.SetSCTPRTOMax(500 * time.Millisecond)
	return s
}

func connect(ctx context.Context, c *conn, exchange Exchange, serverIsLocal *atomic.Bool) error {
	offer, err := c.peer.CreateOffer(nil)
	if err != nil {
		return err
	}
	answer, err := exchange(ctx, offer.SDP)
	if err != nil {
		return err
	}
	// Sockets are bound when the offer is applied, so the answer can still
	// decide which are needed.
	addrs, err := candidates(answer.SDP)
	if len(addrs) == 1 && addrs[0].Addr() == netip.IPv6Loopback() {
		return fmt.Errorf("%w: pion's ICE does not use %v; bind the server to 127.0.0.1", netio.ErrHandshake, addrs[0])
	}
	if err == nil {
		serverIsLocal.Store(!slices.ContainsFunc(addrs, func(a netip.AddrPort) bool { return !a.Addr().IsLoopback() }))
		err = apply(c.peer, offer, answer)
	}
	if err != nil {
		return fmt.Errorf("%w: bad answer: %w", netio.ErrHandshake, err)
	}

	select {
	case <-c.Opened():
		return nil
	case <-c.Done():
		if c.hasOpened() {
			return nil // The server's parting words are waiting in Receive.
		}
		err = c.Err()
	case <-ctx.Done():
		err = ctx.Err()
	}
	return fmt.Errorf("%w to %v over UDP (is it blocked, or the server's public address wrong?): %w", netio.ErrHandshake, addrs, err)
}

func apply(peer *webrtc.PeerConnection, offer webrtc.SessionDescription, answer netio.Answer) error {
	var config webrtc.Configuration
	for _, server := range answer.ICEServers {
		config.ICEServers = append(config.ICEServers,
			webrtc.ICEServer{URLs: server.URLs, Username: server.Username, Credential: server.Credential})
	}
	if err := peer.SetConfiguration(config); err != nil {
		return err
	}
	if err := peer.SetLocalDescription(offer); err != nil {
		return err
	}
	return peer.SetRemoteDescription(webrtc.SessionDescription{Type: webrtc.SDPTypeAnswer, SDP: answer.SDP})
}

// candidates returns the addresses that an answer advertises.
func candidates(answer string) ([]netip.AddrPort, error) {
	var description sdp.SessionDescription
	if err := description.UnmarshalString(answer); err != nil {
		return nil, err
	}
	var addrs []netip.AddrPort
	for _, media := range description.MediaDescriptions {
		for _, attribute := range media.Attributes {
			if !attribute.IsICECandidate() {
				continue
			}
			candidate, err := ice.UnmarshalCandidate(attribute.Value)
			if err != nil {
				return nil, err
			}
			ip, err := netip.ParseAddr(candidate.Address())
			if err != nil {
				return nil, err
			}
			addrs = append(addrs, netip.AddrPortFrom(ip, uint16(candidate.Port())))
		}
	}
	return addrs, nil
}
