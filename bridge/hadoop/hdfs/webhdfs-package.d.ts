declare module 'webhdfs' {
  interface Client {
    mkdir(path: string, mode: string, done: (error: Error | null) => void): void;
  }
  const webhdfs: {
    createClient(
      options: { protocol: string; host: string; port: number; user: string; path: string },
      request: object,
    ): Client;
  };
  export default webhdfs;
}
