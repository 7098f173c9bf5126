package org.mrbridge;

import java.io.IOException;
import java.security.PrivilegedActionException;
import java.security.PrivilegedExceptionAction;
import java.util.Base64;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import javax.security.auth.Subject;
import javax.security.auth.login.AppConfigurationEntry;
import javax.security.auth.login.AppConfigurationEntry.LoginModuleControlFlag;
import javax.security.auth.login.Configuration;
import javax.security.auth.login.LoginContext;
import javax.security.auth.login.LoginException;
import javax.security.sasl.Sasl;
import javax.security.sasl.SaslClient;
import org.apache.hadoop.security.UserGroupInformation;
import org.ietf.jgss.GSSContext;
import org.ietf.jgss.GSSException;
import org.ietf.jgss.GSSManager;
import org.ietf.jgss.GSSName;
import org.ietf.jgss.Oid;

/** This JVM's Kerberos login, and the proofs of it that Node shows to web servers and to Kafka. */
final class KerberosLogin {

  private static final String KERBEROS = "1.2.840.113554.1.2.2";
  private static final String LOGIN_MODULE = "com.sun.security.auth.module.Krb5LoginModule";
  /** Node does not say when it gives one up. */
  private static final int MAX_EXCHANGES = 256;

  private final String[] keytab;
  private final TreeMap<Integer, SaslClient> exchanges = new TreeMap<>();

  /** @param keytab a principal and its keytab, or nothing to use the user's ticket */
  KerberosLogin(String... keytab) {
    this.keytab = keytab;
  }

  /** Who holds the ticket, if there is one. Under HADOOP_PROXY_USER that is not the current user. */
  UserGroupInformation holder() throws IOException {
    if (keytab.length > 0 && !UserGroupInformation.isLoginKeytabBased()) {
      UserGroupInformation.loginUserFromKeytab(keytab[0], keytab[1]);
    }
    UserGroupInformation user = UserGroupInformation.getLoginUser();
    user.checkTGTAndReloginFromKeytab();
    return user.getRealUser() == null ? user : user.getRealUser();
  }

  UserGroupInformation require() throws IOException {
    UserGroupInformation holder = holder();
    if (holder.hasKerberosCredentials()) return holder;
    throw new IOException("No valid credentials provided");
  }

  /** A token for SPNEGO, good for one request to the web server on this host. */
  String negotiate(String host) throws IOException, InterruptedException {
    return require().doAs((PrivilegedExceptionAction<String>) () -> spnegoToken(host));
  }

  private static String spnegoToken(String host) throws GSSException {
    GSSManager manager = GSSManager.getInstance();
    GSSName server = manager.createName("HTTP@" + host, GSSName.NT_HOSTBASED_SERVICE);
    GSSContext context = manager.createContext(server, new Oid(KERBEROS), null, GSSContext.DEFAULT_LIFETIME);
    try {
      return Base64.getEncoder().encodeToString(context.initSecContext(new byte[0], 0, 0));
    } finally {
      context.dispose();
    }
  }

  /** Opens a GSSAPI exchange with SERVICE@HOST, in which the server must prove itself too. Returns as {@link #respond}. */
  String beginSasl(int exchange, String server)
    throws IOException, InterruptedException, LoginException, PrivilegedActionException {
    String[] name = server.split("@", 2);
    PrivilegedExceptionAction<String> begin = () -> {
      Map<String, String> mutual = Collections.singletonMap(Sasl.SERVER_AUTH, "true");
      exchanges.put(exchange, Sasl.createSaslClient(new String[] { "GSSAPI" }, null, name[0], name[1], mutual, null));
      if (exchanges.size() > MAX_EXCHANGES) exchanges.pollFirstEntry();
      return respond(exchange, "");
    };
    return UserGroupInformation.isSecurityEnabled() ? require().doAs(begin) : Subject.doAs(ownLogin(), begin);
  }

  /** Returns "more" or "last", a space, and the response. That and the challenge are in base64. */
  String respond(int exchange, String challenge) throws IOException {
    SaslClient client = exchanges.remove(exchange);
    if (client == null) throw new IOException("The login was cut short.");
    byte[] response = client.evaluateChallenge(Base64.getDecoder().decode(challenge));
    String text = response == null ? "" : Base64.getEncoder().encodeToString(response);
    if (client.isComplete()) return "last " + text;
    exchanges.put(exchange, client);
    return "more " + text;
  }

  /** For a Hadoop that has no Kerberos, and so has not logged in. Each is fresh, so none runs out. */
  private Subject ownLogin() throws LoginException {
    Map<String, String> options = new HashMap<>();
    options.put("doNotPrompt", "true");
    options.put(keytab.length > 0 ? "useKeyTab" : "useTicketCache", "true");
    if (keytab.length > 0) {
      options.put("principal", keytab[0]);
      options.put("keyTab", keytab[1]);
    }
    AppConfigurationEntry entry = new AppConfigurationEntry(LOGIN_MODULE, LoginModuleControlFlag.REQUIRED, options);
    Subject subject = new Subject();
    Configuration only = new Configuration() {
      @Override
      public AppConfigurationEntry[] getAppConfigurationEntry(String name) {
        return new AppConfigurationEntry[] { entry };
      }
    };
    new LoginContext("mrbridge", subject, null, only).login();
    return subject;
  }
}
