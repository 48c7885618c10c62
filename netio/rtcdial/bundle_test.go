package rtcdial

import (
	"bytes"
	"net"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pion/transport/v5"
	"github.com/stretchr/testify/assert"
)

type wire struct {
	transport.UDPConn
	sent chan []byte
}

func (w wire) WriteTo(datagram []byte, _ net.Addr) (int, error) {
	w.sent <- bytes.Clone(datagram)
	return len(datagram), nil
}

func (wire) Close() error { return nil }

func TestAcknowledgementsTravelWithMessages(t *testing.T) {
	record := func(size int, mark byte) []byte {
		return append([]byte{applicationData}, bytes.Repeat([]byte{mark}, size-1)...)
	}
	message, longest, stun := record(100, 0), record(longestBundle, 0), make([]byte, plainAck)
	synctest.Test(t, func(t *testing.T) {
		w := wire{sent: make(chan []byte, 16)}
		b := &bundler{UDPConn: w}
		exchange := func(wait time.Duration, datagrams ...[]byte) (sent [][]byte) {
			time.Sleep(wait)
			for _, datagram := range datagrams {
				n, err := b.WriteTo(datagram, &net.UDPAddr{})
				assert.NoError(t, err)
				assert.Len(t, datagram, n)
			}
			for synctest.Wait(); len(w.sent) > 0; {
				sent = append(sent, <-w.sent)
			}
			return sent
		}
		assert.Equal(t, [][]byte{stun, message}, exchange(0, record(plainAck, 1), stun, message), "nothing else waits")
		assert.Equal(t, [][]byte{longest, slices.Concat(record(plainAck, 2), message), message},
			exchange(ripeAfter, record(plainAck, 2), longest, message, message), "the newest goes with a message that has room")
		assert.Empty(t, exchange(time.Second, record(plainAck, 3)))
		assert.Equal(t, [][]byte{record(plainAck, 3)}, exchange(dueAfter), "it goes alone in time")

		assert.Empty(t, exchange(0, record(plainAck, 4)))
		assert.NoError(t, b.Close())
		assert.Equal(t, [][]byte{record(plainAck, 4)}, exchange(0))
	})
}
