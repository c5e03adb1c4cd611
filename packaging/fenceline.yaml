# The settings of this node. Each key is a flag of "fenceline serve --help", with _ for -.
# Paths are relative to this file. Set repo, node and etcd, then: systemctl enable --now fenceline

# The Git repository of plans. "fenceline init" writes one to start from.
#repo: https://git.example.com/sre/plans.git
#branch: main
#git_token_file: git.token

# The name that a plan's sites give as their node. The default is the short host name.
#node: dc1

# Every member of etcd, the nearest first. Without it the store is embedded in this one node,
# which is not highly available.
#etcd: [https://etcd1.example.com:2379, https://etcd2.example.com:2379, https://etcd3.example.com:2379]
#etcd_ca_file: etcd-ca.crt
#etcd_cert_file: etcd-client.crt
#etcd_key_file: etcd-client.key

# The API and the console. The default is 127.0.0.1:8420; off loopback it needs a certificate.
#listen: 0.0.0.0:8420
#tls_cert: api.crt
#tls_key: api.key

# Off loopback, the node refuses plain HTTP for the API, etcd, Git and the forge. Allow it only if
# something else, such as a VPN, encrypts that traffic.
#allow_plain_http: true

# The first tokens, hashed: fenceline token create NAME --role ROLE --tokens FILE
# Without it the node makes its own, and leaves an admin token in data_dir, as admin.token.
#tokens: tokens

# The journal, which is how the node knows its shields, self-fences and start gates after a boot.
# Keep it on a local disk. To move it, stop the node and move the whole directory.
data_dir: /var/lib/fenceline

# One file for each {secret: NAME} in a plan, and the programs of the exec driver.
secrets_dir: secrets
exec_dir: exec
