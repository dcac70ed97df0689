package checkout

import (
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"unicode"

	"golang.org/x/crypto/ssh"

	"stile.dev/stile/internal/kube"
)

// Keys are those that are read of a Secret.
var Keys = []string{"username", "password", "bearerToken", "ca.crt", "identity", "known_hosts"}

func (s *settings) overHTTP(remote *url.URL, secret map[string][]byte) error {
	// With no redirect, the header goes to no other server.
	s.set("http", "followRedirects", "false")
	s.set("http", "lowSpeedLimit", "1")
	s.set("http", "lowSpeedTime", "60")
	local := kube.IsLoopback(remote.Hostname())
	if local {
		s.set("http", "proxy", "")
	}
	if authority := secret["ca.crt"]; len(authority) > 0 {
		if !x509.NewCertPool().AppendCertsFromPEM(authority) {
			return errors.New("the Git login's ca.crt holds no certificate")
		}
		s.set("http", "sslCAInfo", s.file("ca.crt", authority))
	}
	// A file that became a Secret often ends in a newline.
	text := func(key string) string { return strings.TrimRight(string(secret[key]), "\r\n") }
	user, password, token := text("username"), text("password"), text("bearerToken")
	scheme := "Bearer"
	switch {
	case user == "" && password == "" && token == "" && len(secret["identity"]) > 0:
		return errors.New("the Git login is an SSH key, which needs an ssh:// address")
	case user == "" && password == "" && token == "":
		return nil
	case remote.Scheme == "http" && !local:
		return fmt.Errorf("a login is not sent to %s over plain http; use https", remote.Host)
	case strings.ContainsFunc(user+password+token, unicode.IsControl):
		return errors.New("the Git login has a line break or another control character in it")
	case token != "" && user+password != "", token == "" && (user == "" || password == ""):
		return errors.New("the Git login needs username and password, or bearerToken alone")
	case token == "":
		scheme, token = "Basic", base64.StdEncoding.EncodeToString([]byte(user+":"+password))
		s.secrets = append(s.secrets, password)
	}
	s.secrets = append([]string{token}, s.secrets...)
	s.set("http", "extraHeader", "Authorization: "+scheme+" "+token)
	return nil
}

func (s *settings) overSSH(secret map[string][]byte) error {
	if len(secret["identity"]) == 0 || len(secret["known_hosts"]) == 0 {
		return errors.New("an ssh:// address needs a Git login with identity and known_hosts")
	}
	identity, err := openSSHKey(secret["identity"], secret["password"])
	if err != nil {
		return err
	}
	s.file("identity", identity)
	s.file("known_hosts", secret["known_hosts"])
	s.programs = append(s.programs, "ssh", "sh")
	// Git gives the line to a shell, with HOME set to the folder of these files.
	s.set("core", "sshCommand", strings.Join([]string{
		"ssh -F " + os.DevNull, `-i "$HOME/identity"`, `-o "UserKnownHostsFile=\"$HOME/known_hosts\""`,
		"-o GlobalKnownHostsFile=" + os.DevNull, "-o StrictHostKeyChecking=yes", "-o UpdateHostKeys=no",
		"-o BatchMode=yes", "-o IdentitiesOnly=yes", "-o IdentityAgent=none", "-o PreferredAuthentications=publickey",
		"-o ConnectTimeout=30", "-o ServerAliveInterval=20",
	}, " "))
	s.set("ssh", "variant", "ssh")
	return nil
}

// openSSHKey rewrites a key as ssh reads it unattended: Flux makes keys in PKCS #8, and takes them with a passphrase.
func openSSHKey(identity, passphrase []byte) ([]byte, error) {
	key, err := ssh.ParseRawPrivateKey(identity)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		if key, err = ssh.ParseRawPrivateKeyWithPassphrase(identity, passphrase); err != nil {
			return nil, errors.New("the Git login's identity is encrypted, and its password does not open it")
		}
	}
	var block *pem.Block
	if err == nil {
		block, err = ssh.MarshalPrivateKey(key, "")
	}
	if err != nil {
		return nil, errors.New("the Git login's identity is no RSA, ECDSA or Ed25519 private key")
	}
	return pem.EncodeToMemory(block), nil
}
