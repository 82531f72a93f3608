/** The files that come with the page: the examples, and the model that the command was started with. */
import { fileNamed, pathsIn, usedBy } from "../files.ts";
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
  served?: Source;
  /** What the command says of a model that it can no longer read. */
  refusal?: string;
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
  const [gallery, model] = await Promise.all([load("gallery.json"), load("model.json")]);
  const served = model as Served | { refusal: string } | null;
  return { ...(gallery as Gallery), ...(served && "text" in served ? { served: decoded(served) } : served) };
}

export const examplesOf = ({ groups }: Gallery): Example[] => groups.flatMap(({ examples }) => examples);

/** The name under which an edited model is downloaded. */
export const OWN_FILE = "model.yaml";

/** A name alone does not make a file the examples' own. */
export const isShipped = (file: DataFile, { data }: Gallery) =>
  data.some(({ name, text }) => name === file.name && text === file.text);

/** The example that a model is, in its text and in its data. */
export function exampleOf(text: string, data: DataFile[], gallery: Gallery): Example | undefined {
  const example = examplesOf(gallery).find((each) => each.text === text);
  const hasShipped = (path: string) => {
    const file = fileNamed(path, data);
    return file && isShipped(file, gallery);
  };
  return example && pathsIn(text).every(hasShipped) ? example : undefined;
}

/** A model that is as it came keeps its name, so that its command runs as it stands. */
export function sourceOf(text: string, data: DataFile[], catalogue: Catalogue): Source {
  const { served } = catalogue;
  const isOnDisk = (file: DataFile) =>
    served?.data.some((own) => own.name === file.name && own.text === file.text && own.bytes === file.bytes);
  const isServed = text === served?.text && usedBy(text, data).every(isOnDisk);
  const file = isServed ? served.file : (exampleOf(text, data, catalogue)?.name ?? OWN_FILE);
  return { file, text, data, faults: served?.faults };
}
