/** The files that come with the page: the examples, and the model that the command was started with. */
import type { DataFile, Source } from "../protocol.ts";

export interface Example {
  /** What the command line knows it by. */
  name: string;
  title: string;
  description: string;
  text: string;
}

export interface Gallery {
  groups: { title: string; examples: Example[] }[];
  data: DataFile[];
}

export interface Catalogue extends Gallery {
  served: Source | null;
}

type Served = Omit<Source, "data"> & { data: (DataFile | { name: string; base64: string })[] };

function decoded({ data, ...rest }: Served): Source {
  const bytesOf = (text: string) => new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
  return {
    ...rest,
    data: data.map((file) =>
      "base64" in file ? { name: file.name, bytes: bytesOf(atob(file.base64)) } : file,
    ),
  };
}

/** The page's only requests, beside its own code. */
export async function loadCatalogue(): Promise<Catalogue> {
  const load = async (name: string): Promise<unknown> => (await fetch(name)).json();
  const [gallery, served] = await Promise.all([load("gallery.json"), load("model.json")]);
  return { ...(gallery as Gallery), served: served ? decoded(served as Served) : null };
}

export const examplesOf = ({ groups }: Gallery): Example[] => groups.flatMap(({ examples }) => examples);

/** The name under which an edited model is downloaded. */
export const OWN_FILE = "model.yaml";

/** A model that is as it came keeps its name, so that its command runs as it stands. */
export function sourceOf(text: string, dropped: DataFile[], catalogue: Catalogue): Source {
  const { served } = catalogue;
  const example = examplesOf(catalogue).find((each) => each.text === text);
  if (dropped.length === 0 && example && text !== served?.text)
    return { file: example.name, text, data: catalogue.data };
  const isServed =
    text === served?.text &&
    dropped.every((file) => file.text !== undefined && served.data.some((own) => own.text === file.text));
  const data = [...dropped, ...(served?.data ?? []), ...catalogue.data];
  return { file: isServed ? served.file : OWN_FILE, text, data };
}
