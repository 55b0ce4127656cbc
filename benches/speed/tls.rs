//! HTTPS and HTTP/2 in front of the stand-in registry. It needs `openssl` on PATH.

use std::path::PathBuf;
use std::sync::Arc;

use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::support::{Repo, program};

/// The address, and the certificate to trust.
pub fn in_front_of(url: &str, repo: &Repo) -> (String, PathBuf) {
    let [key, certificate] = ["key.pem", "certificate.pem"].map(|name| repo.home.join(name));
    let arguments = "req -x509 -newkey rsa:2048 -nodes -subj /CN=stand-in -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    let mut openssl = repo.command(program("openssl"));
    assert!(
        openssl
            .args(arguments.split(' '))
            .arg("-keyout")
            .arg(&key)
            .arg("-out")
            .arg(&certificate)
            .output()
            .unwrap()
            .status
            .success()
    );
    let chain = vec![CertificateDer::from_pem_file(&certificate).unwrap()];
    let mut config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(chain, PrivateKeyDer::from_pem_file(key).unwrap())
        .unwrap();
    config.alpn_protocols = vec![b"h2".to_vec()];

    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = format!("https://{}", listener.local_addr().unwrap());
    let target = url.trim_start_matches("http://").to_owned();
    std::thread::spawn(move || {
        runtime.block_on(relay(listener, TlsAcceptor::from(Arc::new(config)), target))
    });
    (address, certificate)
}

async fn relay(listener: TcpListener, acceptor: TlsAcceptor, target: String) {
    while let Ok((client, _)) = listener.accept().await {
        let (acceptor, mut server) = (acceptor.clone(), TcpStream::connect(&target).await.unwrap());
        client
            .set_nodelay(true)
            .and(server.set_nodelay(true))
            .unwrap();
        tokio::spawn(async move {
            tokio::io::copy_bidirectional(&mut acceptor.accept(client).await?, &mut server).await
        });
    }
}
