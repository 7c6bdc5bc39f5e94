package html

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/stretchr/testify/require"
)

// firefoxPreferences keep a fresh profile off the network: no updates, no telemetry, no lists and
// no probes. Whatever else it tries fails without a look-up, since names are not resolved.
const firefoxPreferences = `
user_pref("app.normandy.enabled", false);
user_pref("app.update.disabledForTesting", true);
user_pref("app.update.auto", false);
user_pref("browser.newtabpage.enabled", false);
user_pref("browser.region.network.url", "");
user_pref("browser.region.update.enabled", false);
user_pref("browser.safebrowsing.blockedURIs.enabled", false);
user_pref("browser.safebrowsing.downloads.enabled", false);
user_pref("browser.safebrowsing.malware.enabled", false);
user_pref("browser.safebrowsing.phishing.enabled", false);
user_pref("browser.search.update", false);
user_pref("browser.shell.checkDefaultBrowser", false);
user_pref("browser.startup.homepage_override.mstone", "ignore");
user_pref("browser.startup.page", 0);
user_pref("browser.topsites.contile.enabled", false);
user_pref("datareporting.healthreport.uploadEnabled", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("datareporting.usage.uploadEnabled", false);
user_pref("dom.push.connection.enabled", false);
user_pref("extensions.blocklist.enabled", false);
user_pref("extensions.getAddons.cache.enabled", false);
user_pref("extensions.systemAddon.update.enabled", false);
user_pref("extensions.update.enabled", false);
user_pref("media.gmp-manager.updateEnabled", false);
user_pref("messaging-system.rsexperimentloader.enabled", false);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("network.dns.disabled", true);
user_pref("network.dns.disablePrefetch", true);
user_pref("network.http.speculative-parallel-limit", 0);
user_pref("network.prefetch-next", false);
user_pref("network.proxy.type", 0);
user_pref("network.trr.mode", 5);
user_pref("services.settings.server", "data:,");
user_pref("toolkit.telemetry.enabled", false);
user_pref("toolkit.telemetry.server", "");
user_pref("toolkit.telemetry.unified", false);
`

// A firefox is a tab of Firefox, driven by WebDriver BiDi.
type firefox struct {
	conn   *websocket.Conn
	watch  *watch
	tab    string
	lastID int
}

// An object is one of JSON.
type object = map[string]any

func startFirefox(t testing.TB, w *watch) driver {
	conn, response, err := (&websocket.Dialer{}).Dial(launchFirefox(t)+"/session", nil)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.NoError(t, conn.SetReadDeadline(time.Now().Add(browserTimeout)))
	f := &firefox{conn: conn, watch: w}
	t.Cleanup(func() {
		_ = f.call("browser.close", object{}, nil) // it may go before it answers
		_ = conn.Close()
	})
	capabilities := object{"alwaysMatch": object{"unhandledPromptBehavior": object{"default": "dismiss"}}}
	require.NoError(t, f.call("session.new", object{"capabilities": capabilities}, nil))
	var created struct{ Context string }
	require.NoError(t, f.call("browsingContext.create", object{"type": "tab"}, &created))
	f.tab = created.Context
	events := []string{"log.entryAdded", "network.beforeRequestSent", "browsingContext.userPromptOpened"}
	require.NoError(t, f.call("session.subscribe", object{"events": events, "contexts": []string{f.tab}}, nil))
	return f
}

// launchFirefox starts Firefox with a home and a profile of its own, and returns the loopback address at which it listens.
func launchFirefox(t testing.TB) string {
	path, home := findBrowser(t, "firefox-esr", "firefox"), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(home, "user.js"), []byte(firefoxPreferences), 0o600))
	ctx, cancel := context.WithTimeout(context.Background(), browserTimeout)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, path, "--headless", "--no-remote", "--profile", home, "--remote-debugging-port", "0")
	// Firefox heeds services.settings.server only with the last of these.
	cmd.Env = append(os.Environ(), "HOME="+home, "MOZ_CRASHREPORTER_DISABLE=1", "MOZ_REMOTE_SETTINGS_DEVTOOLS=1")
	stderr, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		// It has been asked to close, unless the test failed before it could be.
		kill := time.AfterFunc(30*time.Second, cancel)
		defer kill.Stop()
		_ = cmd.Wait()
	})
	var said []string
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		address, listening := strings.CutPrefix(lines.Text(), "WebDriver BiDi listening on ")
		if listening {
			go func() { _, _ = io.Copy(io.Discard, stderr) }()
			return address
		}
		said = append(said, lines.Text())
	}
	require.FailNow(t, "Firefox did not start", strings.Join(said, "\n"))
	return ""
}

// A bidiMessage is a command's result, its error, or an event.
type bidiMessage struct {
	ID                     int
	Error, Message, Method string
	Result                 json.RawMessage
	Params                 struct {
		Type, Level, Text, Message string
		Request                    struct{ URL string }
	}
}

// call sends a command, and reads until it is answered. The events that come first go to the watch.
func (f *firefox) call(method string, params object, result any) error {
	f.lastID++
	if err := f.conn.WriteJSON(object{"id": f.lastID, "method": method, "params": params}); err != nil {
		return err
	}
	for {
		var m bidiMessage
		if err := f.conn.ReadJSON(&m); err != nil {
			return err
		}
		switch {
		case m.ID != f.lastID:
			f.hear(m)
		case m.Error != "":
			return fmt.Errorf("%s: %s: %s", method, m.Error, m.Message)
		case result == nil:
			return nil
		default:
			return json.Unmarshal(m.Result, result)
		}
	}
}

func (f *firefox) hear(m bidiMessage) {
	switch {
	case m.Method == "network.beforeRequestSent":
		f.watch.request(m.Params.Request.URL)
	case m.Method == "browsingContext.userPromptOpened":
		f.watch.problem("dialog: " + m.Params.Message)
	case m.Params.Type == "console":
		f.watch.problem("console: " + m.Params.Level)
	case m.Params.Level == "error":
		f.watch.problem("exception: " + m.Params.Text)
	}
}

func (f *firefox) navigate(address string, width, height int64) error {
	return errors.Join(
		f.call("browsingContext.setViewport", object{"context": f.tab, "viewport": object{"width": width, "height": height}}, nil),
		f.call("browsingContext.navigate", object{"context": f.tab, "url": address, "wait": "complete"}, nil),
	)
}

func (f *firefox) evaluate(script string) (json.RawMessage, error) {
	var outcome struct {
		Result           struct{ Value string }
		ExceptionDetails *struct{ Text string }
	}
	asJSON := "Promise.resolve(" + script + ").then(answer => JSON.stringify(answer))"
	err := f.call("script.evaluate", object{"expression": asJSON, "target": object{"context": f.tab}, "awaitPromise": true}, &outcome)
	if outcome.ExceptionDetails != nil {
		err = errors.New(outcome.ExceptionDetails.Text)
	}
	return json.RawMessage(outcome.Result.Value), err
}

func (f *firefox) perform(source object) error {
	return f.call("input.performActions", object{"context": f.tab, "actions": []object{source}}, nil)
}

func (f *firefox) point(g gesture, x, y float64) error {
	actions := []object{{"type": "pointerMove", "x": int(x), "y": int(y)}}
	if g != hover {
		actions = append(actions, object{"type": "pointerDown", "button": 0}, object{"type": "pointerUp", "button": 0})
	}
	pointer := "mouse"
	if g == tap {
		pointer = "touch"
	}
	return f.perform(object{"type": "pointer", "id": pointer, "parameters": object{"pointerType": pointer}, "actions": actions})
}

func (f *firefox) press(key string) error {
	named := map[string]string{"ArrowRight": "\uE014", "Enter": "\uE006"}
	if named[key] != "" {
		key = named[key]
	}
	actions := []object{{"type": "keyDown", "value": key}, {"type": "keyUp", "value": key}}
	return f.perform(object{"type": "key", "id": "keyboard", "actions": actions})
}
