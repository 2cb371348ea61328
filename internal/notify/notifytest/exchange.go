package notifytest

import (
	"encoding/base64"
	"net"
	"net/textproto"
	"strings"
	"testing"
)

// StartExchange starts an SMTP server that, like Exchange Online, advertises password logins but rejects them, and accepts
// only XOAUTH2 with user and token. It returns the server's host and port, and a channel with the data of each mail.
func StartExchange(t testing.TB, user, token string) (address string, mails <-chan string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	received := make(chan string, 10)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go serveExchange(textproto.NewConn(conn), "user="+user+"\x01auth=Bearer "+token+"\x01\x01", received)
		}
	}()
	return listener.Addr().String(), received
}

func serveExchange(conn *textproto.Conn, expectedLogin string, mails chan<- string) {
	defer conn.Close()
	isAuthenticated := false
	for reply := "220 ready"; conn.PrintfLine("%s", reply) == nil; {
		line, err := conn.ReadLine()
		if err != nil {
			return
		}
		encodedLogin, isOAuth := strings.CutPrefix(line, "AUTH XOAUTH2 ")
		switch verb, _, _ := strings.Cut(line, " "); {
		case verb == "EHLO":
			reply = "250-localhost\r\n250 AUTH LOGIN XOAUTH2"
		case verb == "QUIT":
			reply = "221 closing"
		case isOAuth:
			login, _ := base64.StdEncoding.DecodeString(encodedLogin)
			reply = "535 5.7.3 rejected " + string(login) // echoed, so that tests can check the redaction
			if isAuthenticated = string(login) == expectedLogin; isAuthenticated {
				reply = "235 2.7.0 accepted"
			}
		case verb == "AUTH":
			reply = "550 5.7.30 no basic authentication"
		case !isAuthenticated:
			reply = "530 5.7.57 not authenticated"
		case verb == "DATA":
			_ = conn.PrintfLine("354 continue") // a broken connection fails the next reply too
			data, _ := conn.ReadDotBytes()
			mails <- string(data)
			reply = "250 queued"
		default:
			reply = "250 ok"
		}
	}
}
