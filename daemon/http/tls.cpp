#include "daemon/http/tls.hpp"

#include <openssl/err.h>
#include <sys/stat.h>

#include "base/files.hpp"
#include "base/format.hpp"

namespace gpuready {

void start_openssl() {
  // The tables of error texts are large, and our messages say more.
  uint64_t options = OPENSSL_INIT_NO_LOAD_SSL_STRINGS | OPENSSL_INIT_NO_LOAD_CRYPTO_STRINGS;
#ifdef GPUREADY_OWN_OPENSSL
  // OpenSSL would look where it was built, and on this machine anyone may own that folder.
  options |= OPENSSL_INIT_NO_LOAD_CONFIG;
#endif
  OPENSSL_init_ssl(options, nullptr);
}

TlsIdentity::TlsIdentity(std::string certificate, std::string key)
    : certificate_(std::move(certificate)), key_(std::move(key)), loaded_stamps_(file_stamps()) {}

Result<TlsIdentity> TlsIdentity::load(const std::string& certificate, const std::string& key) {
  if (const auto text = read_regular_file(certificate); !text) return Error{"--tls-cert: " + text.error().message};
  if (const auto text = read_regular_file(key); !text) return Error{"--tls-key: " + text.error().message};
  start_openssl();
  TlsIdentity identity(certificate, key);
  identity.context_.reset(SSL_CTX_new(TLS_server_method()));
  SSL_CTX* context = identity.context_.get();
  if (context == nullptr) return Error{"OpenSSL could not be started; check its configuration (OPENSSL_CONF)"};
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_ENABLE_PARTIAL_WRITE);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return 0; });  // Never prompt.
  if (SSL_CTX_use_certificate_chain_file(context, certificate.c_str()) != 1) {
    return Error{format("--tls-cert: {} holds no usable PEM certificate", certificate)};
  }
  if (SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1) {
    return Error{format("--tls-key: {} is not the unencrypted PEM key of {}", key, certificate)};
  }
  return identity;
}

std::string TlsIdentity::file_stamps() const {
  std::string stamps;
  for (const std::string* path : {&certificate_, &key_}) {
    struct stat status{};
    ::stat(path->c_str(), &status);
    stamps += format("{}:{}.{} ", status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  }
  return stamps;
}

TlsSession TlsIdentity::accept(int socket) {
  if (const std::string stamps = file_stamps(); stamps != loaded_stamps_) {
    loaded_stamps_ = stamps;
    // Between the renewal of one file and the other they do not match, and the old pair still serves.
    if (auto renewed = load(certificate_, key_)) context_ = std::move(renewed->context_);
  }
  TlsSession session(SSL_new(context_.get()), SSL_free);
  if (session) {
    SSL_set_fd(session.get(), socket);
    SSL_set_accept_state(session.get());
  }
  return session;
}

}  // namespace gpuready
