// Package deploy_test checks the files that deploy rallylog, as far as that needs no container engine.
package deploy_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"rallylog/internal/config"
	"rallylog/internal/endpoint"
	"rallylog/internal/storetest"
	"rallylog/internal/testkit"
)

// secrets are the variables that the file requires. Like the manual's, they may look like numbers.
var secrets = map[string]string{
	"NATS_TOKEN":                "12e4f00d5eed0001",
	"CLICKHOUSE_PASSWORD":       "12e4f00d5eed0002",
	"RALLYLOG_ANALYST_PASSWORD": "12e4f00d5eed0003",
	"RALLYLOG_PUSH_TOKEN":       testkit.PushToken,
	"GRAFANA_PASSWORD":          "12e4f00d5eed0005",
}

type service struct {
	Image               string
	Command, Entrypoint []string
	Environment         map[string]string
	Healthcheck         struct{ Test []string }
	Volumes             []struct{ Type, Source, Target string }
	Ports               []struct {
		HostIP string `json:"host_ip"`
	}
}

// mounted returns the files from this repository, by their paths in the container.
func (s service) mounted() map[string]string {
	files := map[string]string{}
	for _, volume := range s.Volumes {
		if volume.Type == "bind" {
			files[volume.Target] = volume.Source
		}
	}
	return files
}

// composeConfig has Compose resolve the file with these variables, and none of the user's.
func composeConfig(t *testing.T, variables map[string]string) (map[string]service, error) {
	program := []string{"docker", "compose"}
	if exec.Command("docker", "compose", "version").Run() != nil {
		program = []string{testkit.Program(t, "docker-compose")}
	}
	command := exec.Command(program[0], append(program[1:], "--file", "../docker-compose.yml", "--env-file", os.DevNull, "config", "--format", "json")...)
	command.Env = append(environ(variables), "HOME="+os.Getenv("HOME"))
	var complaints bytes.Buffer
	command.Stderr = &complaints
	text, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%w: %s", err, &complaints)
	}
	var file struct{ Services map[string]service }
	err = json.Unmarshal(text, &file)
	return file.Services, err
}

func environ(variables map[string]string) []string {
	list := []string{"PATH=" + os.Getenv("PATH")}
	for name, value := range variables {
		list = append(list, name+"="+value)
	}
	return list
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	storetest.Must(t, err)
	return string(text)
}

func TestComposeAcceptsTheFile(t *testing.T) {
	services, err := composeConfig(t, secrets)
	storetest.Must(t, err)
	for _, name := range []string{"nats", "clickhouse", "rallylog", "grafana"} {
		if len(services[name].Healthcheck.Test) == 0 {
			t.Errorf("%s has no health check", name)
		}
	}
	for name, s := range services {
		if s.Image != "" && !regexp.MustCompile(`:\d+\.\d+\.\d+`).MatchString(s.Image) {
			t.Errorf("%s is not pinned", s.Image)
		}
		for _, port := range s.Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("%s has a port on %q", name, port.HostIP)
			}
		}
	}
	if got, want := services["nats"].Image, "nats:"+server.VERSION+"-alpine"; got != want {
		t.Errorf("the image is %s, but the tests run %s", got, want)
	}
}

func TestRallylogMayListenInItsContainer(t *testing.T) {
	services, err := composeConfig(t, secrets)
	storetest.Must(t, err)
	variables := services["rallylog"].Environment
	t.Setenv(endpoint.ProxyVariable, variables[endpoint.ProxyVariable])
	settings, err := config.Load(services["rallylog"].mounted()[variables["RALLYLOG_CONFIG"]])
	storetest.Must(t, err)
	storetest.Must(t, errors.Join(settings.Check(settings.Listen), settings.Push.Check(settings.Push.Listen)))
}

func TestNoSecretHasADefault(t *testing.T) {
	for name := range secrets {
		variables := maps.Clone(secrets)
		variables[name] = ""
		if _, err := composeConfig(t, variables); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("with an empty %s: %v", name, err)
		}
	}
}

func TestTheImageIsBuiltFromEveryPackage(t *testing.T) {
	packages, err := exec.Command("go", "list", "-deps", "../cmd/rallylog").Output()
	storetest.Must(t, err)
	rules := read(t, "../.dockerignore")
	for name := range strings.FieldsSeq(string(packages)) {
		if path := strings.Split(name, "/"); path[0] == "rallylog" && !strings.Contains(rules, "\n!"+path[1]+"\n") {
			t.Errorf(".dockerignore leaves out %s", name)
		}
	}
}
