package giteatest

import (
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// appINI keeps Gitea on loopback, and from calling out.
//
//go:embed app.ini
var appINI string

// supervisorScript runs Gitea until the script's stdin closes, which happens however the test process exits, and then
// removes the work directory.
const supervisorScript = `"$1" --work-path "$2" --config "$2/app.ini" web >"$2/web.log" 2>&1 &
read -r _; kill -9 $!; wait; rm -rf "$2"`

// process is a Gitea process and its work directory.
type process struct {
	program, dir, url string
	login, token      string // token authenticates the git hooks to the server
	credential        *syscall.Credential
	supervisor        *exec.Cmd
	supervisorStdin   io.Closer
}

// configure creates the work directory and app.ini, and selects a free port.
func (p *process) configure() (err error) {
	if p.dir, err = os.MkdirTemp("", "giteatest"); err != nil {
		return err
	}
	if currentUser, err := user.Current(); err == nil {
		p.login = currentUser.Username
	}
	// Gitea should not run as root. The chown fails in a user namespace, where root is the only user and maps to an
	// unprivileged user outside.
	const nobody = 65534
	owner := os.Getuid()
	if owner == 0 && os.Chown(p.dir, nobody, nobody) == nil {
		owner, p.login, p.credential = nobody, "nobody", &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	p.url = "http://" + listener.Addr().String()
	p.token = rand.Text()
	settings := strings.NewReplacer("{dir}", p.dir, "{token}", p.token,
		"{port}", strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), "{root}", strconv.FormatBool(owner == 0))
	path := filepath.Join(p.dir, "app.ini")
	return errors.Join(listener.Close(), os.WriteFile(path, []byte(settings.Replace(appINI)), 0o600), os.Chown(path, owner, -1))
}

func (p *process) newCommand(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = p.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.dir, "USER=" + p.login}
	cmd.Env = append(cmd.Env, "GOGC=400") // trades memory for CPU time
	// In its own process group, the supervisor survives a Ctrl-C long enough to clean up.
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: p.credential, Setpgid: true}
	return cmd
}

// runGitea runs one of Gitea's commands.
func (p *process) runGitea(args ...string) error {
	out, err := p.newCommand(p.program, append([]string{"--work-path", p.dir, "--config", filepath.Join(p.dir, "app.ini")}, args...)...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("gitea %s: %w\n%s", args[0], err, out)
	}
	return nil
}

// startServer starts Gitea and waits until its health endpoint responds.
func (p *process) startServer() (err error) {
	cmd := p.newCommand("/bin/sh", "-c", supervisorScript, "keeper", p.program, p.dir)
	if p.supervisorStdin, err = cmd.StdinPipe(); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	p.supervisor = cmd
	client := http.Client{Timeout: 5 * time.Second}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(25 * time.Millisecond) {
		if resp, err := client.Get(p.url + "/api/healthz"); err == nil {
			return resp.Body.Close()
		}
	}
	log, _ := os.ReadFile(filepath.Join(p.dir, "web.log"))
	return fmt.Errorf("gitea did not pass its health check:\n%s", log)
}

// readLoggedErrors returns the last 10 error lines of the server's log.
func (p *process) readLoggedErrors() string {
	log, _ := os.ReadFile(filepath.Join(p.dir, "web.log"))
	lines := slices.DeleteFunc(strings.Split(string(log), "\n"), func(line string) bool { return !strings.Contains(line, "[E]") })
	return strings.Join(lines[max(len(lines)-10, 0):], "\n")
}

func (p *process) stop() {
	if p.supervisor != nil {
		_ = p.supervisorStdin.Close()
		_ = p.supervisor.Wait()
	}
	_ = os.RemoveAll(p.dir)
}
