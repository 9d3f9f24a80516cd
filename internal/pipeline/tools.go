package pipeline

import (
	"context"
	"io"
	"net"
	"net/url"
	"strconv"

	"rallylog/internal/services"
	"rallylog/sinks/clickhouse"
)

// Ports are the fixed loopback ports of the embedded ClickHouse. 0 leaves one free.
type Ports struct{ Native, HTTP uint16 }

type fixedPort struct {
	port   services.Port
	number uint16
}

func (p Ports) each() []fixedPort {
	return []fixedPort{{services.ClickHouseNative, p.Native}, {services.ClickHouseHTTP, p.HTTP}}
}

func (f fixedPort) address() string {
	return net.JoinHostPort("127.0.0.1", strconv.Itoa(int(f.number)))
}

// AnalystLogins returns how other tools reach the views, the native protocol first.
// For an outside server it has no password: the one in the URL may write.
func (s *Store) AnalystLogins(ctx context.Context, fixed Ports) (logins []clickhouse.Login, err error) {
	if s.Shared() {
		login, err := s.writerConfig().Login()
		login.User, login.Password = services.AnalystUser, ""
		return []clickhouse.Login{login}, err
	}
	for _, f := range fixed.each() {
		config := s.embedded(services.AnalystUser, s.dir.Analyst, f.port)
		address, _ := url.Parse(config.URL)
		if address.Host = f.address(); f.number == 0 {
			if address.Host, err = s.dir.Address(ctx, f.port); err != nil {
				return nil, err
			}
		}
		login, err := clickhouse.Config{URL: address.String()}.Login()
		if err != nil {
			return nil, err
		}
		logins = append(logins, login)
	}
	return logins, nil
}

// Forward has the fixed ports lead to the embedded ClickHouse until ctx ends. The
// engine itself keeps to free ports, since any command may be the one that starts it.
func (s *Store) Forward(ctx context.Context, fixed Ports) error {
	for _, f := range fixed.each() {
		if f.number == 0 || s.Shared() {
			continue
		}
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", f.address())
		if err != nil {
			return err
		}
		context.AfterFunc(ctx, func() { listener.Close() })
		go func() {
			for ctx.Err() == nil {
				if client, err := listener.Accept(); err == nil {
					go relay(ctx, client, s.dir.Dialer(f.port))
				} else {
					_ = sleep(ctx, leasePoll)
				}
			}
		}()
	}
	return nil
}

func relay(ctx context.Context, client net.Conn, dial func(context.Context) (net.Conn, error)) {
	defer client.Close()
	engine, err := dial(ctx)
	if err != nil {
		return
	}
	defer engine.Close()
	go func() {
		_, _ = io.Copy(engine, client)
		engine.Close()
	}()
	_, _ = io.Copy(client, engine)
}
