/** Variables that give git these settings, which then outrank any repository's own config. */
export function configVariables(settings: [key: string, value: string][]): Record<string, string> {
  return Object.fromEntries(
    settings.flatMap(([key, value], index) => [
      [`GIT_CONFIG_KEY_${index}`, key],
      [`GIT_CONFIG_VALUE_${index}`, value],
      ["GIT_CONFIG_COUNT", String(index + 1)],
    ]),
  );
}
