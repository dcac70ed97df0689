package checkout_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"os/exec"
	"os/user"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"stile.dev/stile/api/v1alpha1"
	"stile.dev/stile/internal/checkout"
	"stile.dev/stile/internal/checkout/gittest"
)

func key(seed byte) ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize))
}

// serveSSH lets one key fetch from and push to a repository, and returns its address.
func serveSSH(t *testing.T, dir string, host ssh.Signer, allowed ssh.PublicKey) string {
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(key.Marshal(), allowed.Marshal()) {
			return nil, errors.New("another key")
		}
		return &ssh.Permissions{}, nil
	}}
	config.AddHostKey(host)
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			if _, sessions, requests, err := ssh.NewServerConn(connection, config); err == nil {
				go ssh.DiscardRequests(requests)
				go serveGit(<-sessions, dir)
			}
		}
	}()
	return listener.Addr().String()
}

func serveGit(session ssh.NewChannel, dir string) {
	channel, requests, err := session.Accept()
	if err != nil {
		return
	}
	defer channel.Close()
	for request := range requests {
		_ = request.Reply(request.Type == "exec", nil)
		if request.Type != "exec" {
			continue
		}
		command := exec.Command("git", "upload-pack", dir)
		if bytes.Contains(request.Payload, []byte("receive-pack")) {
			command.Args[1] = "receive-pack"
		}
		command.Stdout = channel
		input := must(command.StdinPipe())
		go func() { _, _ = io.Copy(input, channel); input.Close() }()
		if command.Run() == nil {
			_, _ = channel.SendRequest("exit-status", false, make([]byte, 4))
		}
		return
	}
}

func TestSSHTakesFluxsKeysAndOnlyAKnownHost(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("ssh"); err != nil {
		t.Skip("ssh is not on PATH")
	}
	if _, err := user.Current(); err != nil {
		t.Skip("ssh does not run for a user with no name")
	}
	server := gittest.New(t, map[string]string{pinFile: "1"})
	host, client := must(ssh.NewSignerFromKey(key(1))), must(ssh.NewSignerFromKey(key(2)))
	address := serveSSH(t, server.Dir, host, client.PublicKey())
	git := v1alpha1.GitRepository{URL: "ssh://git@" + address + "/platform.git"}
	known := func(s ssh.Signer) string { return knownhosts.Line([]string{address}, s.PublicKey()) }
	pkcs8 := func(seed byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key(seed)))}))
	}
	locked := string(pem.EncodeToMemory(must(ssh.MarshalPrivateKeyWithPassphrase(key(2), "", []byte("s3cret")))))

	for _, secret := range []map[string][]byte{
		login("identity", pkcs8(2), "known_hosts", known(host)),
		login("identity", locked, "password", "s3cret", "known_hosts", known(host)),
	} {
		c := must(checkout.Open(t.Context(), git, secret))
		if err := errors.Join(push(t, c, c.Dir), c.Close()); err != nil || server.Read(pinFile) != c.Dir {
			t.Errorf("got %v, and the pin %q", err, server.Read(pinFile))
		}
	}
	for refusal, secret := range map[string]map[string][]byte{
		"not in known_hosts": login("identity", pkcs8(2), "known_hosts", known(client)),
		"refuses the login":  login("identity", pkcs8(3), "known_hosts", known(host)),
		"does not open it":   login("identity", locked, "known_hosts", known(host)),
	} {
		if _, err := checkout.Open(t.Context(), git, secret); err == nil || !strings.Contains(err.Error(), refusal) {
			t.Errorf("got %v, want %q", err, refusal)
		}
	}
}
