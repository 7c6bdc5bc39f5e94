package zkserver

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/process"
)

// A stock server listens only on TCP, where any local user could reach it, or
// take its port while it is down. So both ends of every connection show one
// certificate, whose key is in the servers' private folder, and trust no other.
const (
	keyStore   = "key.pem"
	trustStore = "certificate.pem"

	// tlsSettings is for zoo.cfg. Netty is ZooKeeper's only socket layer with TLS.
	tlsSettings = `serverCnxnFactory=org.apache.zookeeper.server.NettyServerCnxnFactory
ssl.clientAuth=need
ssl.keyStore.location=` + keyStore + `
ssl.trustStore.location=` + trustStore + `
sslQuorum=true
ssl.quorum.clientAuth=need
ssl.quorum.keyStore.location=` + keyStore + `
ssl.quorum.trustStore.location=` + trustStore
)

// newCertificate writes the files that tlsSettings names, and returns the
// configuration for our own end of a connection, as its client or its server.
func newCertificate(dir *process.Dir) (*tls.Config, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "locksim"},
		IPAddresses: []net.IP{net.ParseIP(loopbackIP)},
		NotBefore:   time.Unix(0, 0),
		NotAfter:    time.Now().AddDate(10, 0, 0),
	}
	signed, signErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, keyErr := x509.MarshalPKCS8PrivateKey(key)
	if err := errors.Join(signErr, keyErr); err != nil {
		return nil, err
	}
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})
	identity := slices.Concat(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), certificate)
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(certificate)
	return &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{signed}, PrivateKey: key}},
		RootCAs:      trusted,
		ServerName:   loopbackIP,
		ClientCAs:    trusted,
		ClientAuth:   tls.RequireAndVerifyClientCert,
	}, errors.Join(dir.WriteFile(keyStore, identity), dir.WriteFile(trustStore, certificate))
}
