import {
  ANY_HOST,
  addressOf,
  hostOf,
  type Lookup,
  membersOf,
  NAME_NODE_PORT,
  type SiteAddresses,
  suffixes,
} from '../conf/site-addresses.ts';

const NAME_NODE_PORTS = { http: 9870, https: 9871 };
const HADOOP_2_PORTS = { http: 50_070, https: 50_470 };
const MANAGER_PORT = 8032;

function schemeOf(get: Lookup, policy: string): 'http' | 'https' {
  return get(policy)?.toUpperCase() === 'HTTPS_ONLY' ? 'https' : 'http';
}

/** In a federation, a NameNode that is named by its address still has its properties under its service. */
function serviceOf(get: Lookup, nameNode: string): string {
  const hasIt = (service: string): boolean =>
    membersOf(get, service).some(
      (own) => addressOf(get(`dfs.namenode.rpc-address${own}`) ?? service, NAME_NODE_PORT) === nameNode,
    );
  return (
    get('dfs.nameservices')
      ?.match(/[^\s,]+/g)
      ?.find(hasIt) ?? hostOf(nameNode)
  );
}

function nameNodes(get: Lookup, nameNode: string, version: string): string[] {
  const ports = version.startsWith('2.') ? HADOOP_2_PORTS : NAME_NODE_PORTS;
  const scheme = schemeOf(get, 'dfs.http.policy');
  return membersOf(get, serviceOf(get, nameNode)).map((own) => {
    const host = hostOf(addressOf(get(`dfs.namenode.rpc-address${own}`) ?? nameNode, 0));
    const name = `dfs.namenode.${scheme}-address`;
    const web = get(name + own, name, `dfs.${scheme}.address`) ?? ANY_HOST;
    return `${scheme}://${addressOf(web, ports[scheme], host)}`;
  });
}

/** Under HA, the properties without an id count for nothing. */
function eachManager(get: Lookup): { own: string; address: string }[] {
  const name = (end: string): string => `yarn.resourcemanager.${end}`;
  const ids = get(name('ha.enabled'))?.toLowerCase() === 'true' ? get(name('ha.rm-ids')) : undefined;
  return (suffixes(ids, '') ?? ['']).map((own) => ({
    own,
    address: addressOf(get(name(`address${own}`), name(`hostname${own}`)) ?? ANY_HOST, MANAGER_PORT),
  }));
}

export function mastersIn(get: Lookup): string[] {
  return eachManager(get).map(({ address }) => address);
}

function resourceManagers(get: Lookup, otherwise: string): string[] {
  const scheme = schemeOf(get, 'yarn.http.policy');
  const [web, port] = scheme === 'https' ? ['webapp.https.address', 8090] : ['webapp.address', 8088];
  return eachManager(get).map(({ own, address }) => {
    const host = hostOf(addressOf(address, 0, otherwise));
    return `${scheme}://${addressOf(get(`yarn.resourcemanager.${web}${own}`) ?? ANY_HOST, port, host)}`;
  });
}

function historyServer(get: Lookup, otherwise: string): string | undefined {
  const scheme = schemeOf(get, 'mapreduce.jobhistory.http.policy');
  const [name, port] = scheme === 'https' ? ['webapp.https.address', 19_890] : ['webapp.address', 19_888];
  try {
    const [rpc, web] = [get('mapreduce.jobhistory.address'), get(`mapreduce.jobhistory.${name}`)];
    const host = hostOf(addressOf(rpc ?? ANY_HOST, 0, otherwise));
    return rpc || web ? `${scheme}://${addressOf(web ?? ANY_HOST, port, host)}` : undefined;
  } catch {
    // Only logs come from it, so an address that cannot be read stops no job.
    return undefined;
  }
}

export function addressesIn(get: Lookup, nameNode: string, version: string): SiteAddresses | undefined {
  if (get('mapreduce.framework.name') !== 'yarn') return undefined;
  const nameNodeWeb = nameNodes(get, nameNode, version);
  const { hostname } = new URL(nameNodeWeb[0]);
  return {
    nameNodeWeb: nameNodeWeb.join(),
    master: resourceManagers(get, hostname).join(),
    history: historyServer(get, hostname),
  };
}
