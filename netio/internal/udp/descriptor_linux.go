package udp

import (
	"errors"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// unpolled is a socket that Go's network poller does not watch. The poller
// wakes a thread for every datagram, even with no goroutine waiting for it,
// and that costs more than decrypting it.
//
// Its Read and Write try once, so pass MSG_DONTWAIT. They take no lock, so
// several rooms can be in the kernel at once.
type unpolled struct {
	*net.UDPConn // closed; golang.org/x/net needs its method set and address
	file         *os.File
	raw          syscall.RawConn
	bufferSize   int // for receiving, as the system granted it
}

// unpoll moves conn's socket to a new descriptor, and closes conn.
func unpoll(conn *net.UDPConn) (*unpolled, error) {
	defer conn.Close()
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil, err
	}
	var fd int
	var dupErr error
	err = raw.Control(func(old uintptr) { fd, dupErr = unix.FcntlInt(old, unix.F_DUPFD_CLOEXEC, 0) })
	if err = errors.Join(err, dupErr); err != nil {
		return nil, err
	}
	// os.NewFile leaves a blocking descriptor out of the poller.
	err = errors.Join(unix.SetNonblock(fd, false), askForLocalAddress(fd))
	u := &unpolled{UDPConn: conn, file: os.NewFile(uintptr(fd), "udp")}
	if err == nil {
		u.bufferSize, err = unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUF)
	}
	if err == nil {
		u.raw, err = u.file.SyscallConn()
	}
	if err != nil {
		return nil, errors.Join(err, u.file.Close())
	}
	return u, nil
}

func (u *unpolled) SyscallConn() (syscall.RawConn, error) { return tryOnce{u.raw}, nil }

// await blocks until the socket or the descriptor stop is readable.
func (u *unpolled) await(stop int) {
	// An interrupted wait only makes the caller look at an empty socket.
	_ = u.raw.Control(func(fd uintptr) {
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}, {Fd: int32(stop), Events: unix.POLLIN}}, -1)
	})
}

type tryOnce struct{ syscall.RawConn }

func (t tryOnce) Read(fn func(uintptr) bool) error { return t.Control(func(fd uintptr) { fn(fd) }) }

func (t tryOnce) Write(fn func(uintptr) bool) error { return t.Read(fn) }
