//! TLS 1.3 between holders of one secret.
//!
//! The secret is the seed of an Ed25519 key. Each side presents the public half as a raw key (RFC 7250), and
//! accepts that key alone, so a finished handshake proves that both have the secret.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{AlwaysResolvesClientRawPublicKeys, Resumption};
use rustls::crypto::ring::{cipher_suite, sign::any_eddsa_type};
use rustls::crypto::{CryptoProvider, WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key};
use rustls::pki_types::{CertificateDer, ServerName, SubjectPublicKeyInfoDer, UnixTime};
use rustls::server::AlwaysResolvesServerRawPublicKeys;
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::sign::CertifiedKey;
use rustls::version::TLS13;
use rustls::{
    CertificateError, ClientConfig, ClientConnection, Connection, DigitallySignedStruct, DistinguishedName, Error,
    PeerIncompatible, ServerConfig, ServerConnection, SignatureScheme,
};

use super::secret::Secret;

/// Names the version of the messages; nodes that differ in it fail the handshake.
const PROTOCOL: &[u8] = b"jitdo/1";
/// What precedes the seed in an Ed25519 key's PKCS #8 form (RFC 8410, section 10.3).
const PKCS8_PREFIX: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";

/// What a node needs to make and take connections.
pub struct Credentials {
    client: Arc<ClientConfig>,
    server: Arc<ServerConfig>,
}

impl Credentials {
    /// Those of the holders of `secret`.
    pub fn new(secret: &Secret) -> Self {
        Self::configure(secret).expect("ring supports TLS 1.3 and Ed25519")
    }

    fn configure(secret: &Secret) -> Result<Self, Error> {
        let cipher_suites = vec![cipher_suite::TLS13_AES_128_GCM_SHA256];
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds with only a C compiler")]
        let provider = Arc::new(CryptoProvider { cipher_suites, ..rustls::crypto::ring::default_provider() });
        let private_key = any_eddsa_type(&[PKCS8_PREFIX, &secret.0].concat().into())?;
        let public_key = private_key.public_key().expect("an Ed25519 key has a public half").into_owned();
        let identity = Arc::new(CertifiedKey::new(vec![public_key.to_vec().into()], private_key));
        let verifier = Arc::new(SameKey { public_key, algorithms: provider.signature_verification_algorithms });

        let mut client = ClientConfig::builder_with_provider(provider.clone())
            .with_protocol_versions(&[&TLS13])?
            .dangerous()
            .with_custom_certificate_verifier(verifier.clone())
            .with_client_cert_resolver(Arc::new(AlwaysResolvesClientRawPublicKeys::new(identity.clone())));
        client.alpn_protocols = vec![PROTOCOL.into()];
        client.resumption = Resumption::disabled();
        client.enable_sni = false;

        let mut server = ServerConfig::builder_with_provider(provider)
            .with_protocol_versions(&[&TLS13])?
            .with_client_cert_verifier(verifier)
            .with_cert_resolver(Arc::new(AlwaysResolvesServerRawPublicKeys::new(identity)));
        server.alpn_protocols = vec![PROTOCOL.into()];
        server.send_tls13_tickets = 0;
        Ok(Self { client: Arc::new(client), server: Arc::new(server) })
    }

    /// The side of a connection that dials.
    pub fn client(&self) -> Connection {
        let unused_name = ServerName::try_from("jitdo").expect("the name is well formed");
        ClientConnection::new(self.client.clone(), unused_name).expect("the configuration is valid").into()
    }

    /// The side of a connection that listens.
    pub fn server(&self) -> Connection {
        ServerConnection::new(self.server.clone()).expect("the configuration is valid").into()
    }
}

/// Accepts a peer that has our own key.
#[derive(Debug)]
struct SameKey {
    public_key: SubjectPublicKeyInfoDer<'static>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl SameKey {
    fn check(&self, presented: &CertificateDer<'_>) -> Result<(), Error> {
        let is_ours = presented.as_ref() == self.public_key.as_ref();
        if is_ours { Ok(()) } else { Err(CertificateError::ApplicationVerificationFailure.into()) }
    }
}

/// What the traits for verifying clients and servers have in common.
macro_rules! verify_signatures {
    () => {
        fn verify_tls12_signature(
            &self,
            _: &[u8],
            _: &CertificateDer<'_>,
            _: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            Err(PeerIncompatible::Tls12NotOfferedOrEnabled.into())
        }

        fn verify_tls13_signature(
            &self,
            message: &[u8],
            _: &CertificateDer<'_>,
            signature: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            verify_tls13_signature_with_raw_key(message, &self.public_key, signature, &self.algorithms)
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            vec![SignatureScheme::ED25519]
        }

        fn requires_raw_public_keys(&self) -> bool {
            true
        }
    };
}

impl ServerCertVerifier for SameKey {
    fn verify_server_cert(
        &self,
        presented: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        self.check(presented).map(|()| ServerCertVerified::assertion())
    }

    verify_signatures!();
}

impl ClientCertVerifier for SameKey {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        presented: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        self.check(presented).map(|()| ClientCertVerified::assertion())
    }

    verify_signatures!();
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs a handshake in memory.
    fn shake_hands(mut speaker: Connection, mut hearer: Connection) -> Result<(), Error> {
        while speaker.is_handshaking() || hearer.is_handshaking() {
            let mut bytes = Vec::new();
            speaker.write_tls(&mut bytes).unwrap();
            hearer.read_tls(&mut &bytes[..]).unwrap();
            hearer.process_new_packets()?;
            std::mem::swap(&mut speaker, &mut hearer);
        }
        Ok(())
    }

    #[test]
    fn each_side_needs_the_secret() {
        let [ours, theirs] = [(); 2].map(|()| Credentials::new(&Secret::random()));
        let refused = Err(CertificateError::ApplicationVerificationFailure.into());
        assert_eq!(shake_hands(ours.client(), ours.server()), Ok(()));
        assert_eq!(shake_hands(ours.client(), theirs.server()), refused);

        // This client accepts our server, so only the server's own check stands in its way.
        let mut client = ClientConfig::clone(&ours.client);
        client.client_auth_cert_resolver = theirs.client.client_auth_cert_resolver.clone();
        let stranger = Credentials { client: Arc::new(client), ..theirs };
        assert_eq!(shake_hands(stranger.client(), ours.server()), refused);
    }
}
