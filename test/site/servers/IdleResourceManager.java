package org.apache.hadoop.yarn.server.resourcemanager;

import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.security.DelegationTokenRenewer;

/**
 * Hadoop's ResourceManager, less the thread that times out token renewals. Under Kerberos that of 3.3.5 never rests
 * (YARN-11178), and takes a whole core from the other tests. No property turns it off.
 */
public final class IdleResourceManager extends ResourceManager {

  @Override
  protected DelegationTokenRenewer createDelegationTokenRenewer() {
    DelegationTokenRenewer renewer = super.createDelegationTokenRenewer();
    renewer.setDelegationTokenRenewerPoolTracker(false);
    return renewer;
  }

  public static void main(String[] args) {
    ResourceManager manager = new IdleResourceManager();
    manager.init(new YarnConfiguration());
    manager.start();
  }
}
