// Package gittest serves a Git repository on loopback for tests, through git http-backend.
package gittest

import (
	"bytes"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// The login that a Server wants.
const (
	Username = "deployer"
	Password = `open "sesame"`
)

// A Server has one repository, with the branch main, until its test ends.
type Server struct {
	// URL is the repository's, and Dir its bare folder.
	URL, Dir string

	t       testing.TB
	backend *cgi.Handler

	mu    sync.Mutex
	rival []map[string]string
}

// New serves a repository whose first commit has the files, by their paths. It skips the test where git is missing.
func New(t testing.TB, files map[string]string) *Server {
	t.Helper()
	program, err := exec.LookPath("git")
	if err != nil {
		t.Skip("git is not on PATH")
	}
	top := t.TempDir()
	s := &Server{Dir: filepath.Join(top, "platform.git"), t: t, backend: &cgi.Handler{
		Path: program, Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: []string{"GIT_PROJECT_ROOT=" + top, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=" + Username, "GIT_CONFIG_NOSYSTEM=1"},
	}}
	s.git(top, "init", "--quiet", "--bare", "--initial-branch=main", s.Dir)
	s.Commit(files)
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.URL = server.URL + "/platform.git"
	return s
}

// Secret returns the data of a Secret with the login.
func (s *Server) Secret() map[string][]byte {
	return map[string][]byte{"username": []byte(Username), "password": []byte(Password)}
}

// LoseNextPush has a commit of the files land while the next push is on its way. Each call spoils one more push.
func (s *Server) LoseNextPush(files map[string]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rival = append(s.rival, files)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if user, password, _ := r.BasicAuth(); user != Username || password != Password {
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		http.Error(w, "log in", http.StatusUnauthorized)
		return
	}
	body, err := io.ReadAll(r.Body) // CGI takes no chunks
	if err != nil {
		return
	}
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	if strings.HasSuffix(r.URL.Path, "/git-receive-pack") {
		s.mu.Lock()
		defer s.mu.Unlock()
		if len(s.rival) > 0 {
			s.commit(s.rival[0])
			s.rival = s.rival[1:]
		}
	}
	s.backend.ServeHTTP(w, r)
}

// Commit adds a commit to main. A content of "-> TARGET" makes a symbolic link.
func (s *Server) Commit(files map[string]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.commit(files)
}

func (s *Server) commit(files map[string]string) {
	work := s.t.TempDir()
	s.git(work, "clone", "--quiet", s.Dir, ".")
	for name, content := range files {
		file := filepath.Join(work, name)
		err := os.MkdirAll(filepath.Dir(file), 0o755)
		if target, isLink := strings.CutPrefix(content, "-> "); err == nil && isLink {
			err = os.Symlink(target, file)
		} else if err == nil {
			err = os.WriteFile(file, []byte(content), 0o644)
		}
		if err != nil {
			s.t.Error(err)
		}
	}
	s.git(work, "add", "--all")
	s.git(work, "commit", "--quiet", "--allow-empty", "--message=Change the platform")
	s.git(work, "push", "--quiet", "origin", "HEAD:refs/heads/main")
}

// Read returns a file as main has it.
func (s *Server) Read(file string) string { return s.Git("show", "main:"+file) }

// Git runs git in the bare repository, and returns what it prints.
func (s *Server) Git(args ...string) string { return s.git(s.Dir, args...) }

func (s *Server) git(dir string, args ...string) string {
	command := exec.Command("git", append([]string{"-c", "user.name=author", "-c", "user.email=author@example.org"}, args...)...)
	var complaint bytes.Buffer
	command.Dir, command.Stderr = dir, &complaint
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	printed, err := command.Output()
	if err != nil {
		s.t.Errorf("git %s: %v: %s", strings.Join(args, " "), err, &complaint)
	}
	return string(printed)
}
